#pragma once

#include <vector>

namespace mpiemu::colls {

// How a communicator's ranks lie on nodes. One is shared by all of them.
// Nodes are numbered from 0 in the order of their lowest ranks.
class Shape {
 public:
  // Takes any number that tells the nodes apart, for each rank.
  explicit Shape(const std::vector<int>& node_of_each_rank);

  int size() const { return static_cast<int>(node_of_.size()); }
  int nodes() const { return static_cast<int>(ranks_on_.size()); }
  int node_of(int rank) const { return node_of_[rank]; }
  const std::vector<int>& ranks_on(int node) const { return ranks_on_[node]; }
  // Whether all nodes hold equally many ranks, and whether each holds a consecutive run of them.
  bool is_even() const { return is_even_; }
  bool is_consecutive() const { return is_consecutive_; }

 private:
  std::vector<int> node_of_;
  std::vector<std::vector<int>> ranks_on_;
  bool is_even_ = true;
  bool is_consecutive_ = true;
};

}  // namespace mpiemu::colls
