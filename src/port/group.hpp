#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace mpiemu::port {

// An ordered set of ranks of MPI_COMM_WORLD. Copies are cheap: an evenly spaced group stores no list, and any other
// shares its list.
class Group {
 public:
  // A group as plain data: its list, or if that is empty its spacing.
  struct View {
    int first;
    int stride;
    int size;
    std::span<const int> members;
  };

  Group() = default;
  static Group strided(int first, int stride, int size);
  static Group of(std::vector<int> world_ranks);

  int size() const { return size_; }
  int world_rank(int rank) const { return table_ ? table_->members[rank] : first_ + rank * stride_; }
  std::optional<int> rank_of(int world_rank) const;

  View view() const { return {first_, stride_, size_, table_ ? table_->members : std::span<const int>()}; }

  friend bool operator==(const Group& a, const Group& b);

 private:
  struct Table {
    std::vector<int> members;
    std::vector<int> by_world_rank;  // positions in `members`, sorted by what stands there
  };

  int first_ = 0;
  int stride_ = 1;
  int size_ = 0;
  std::shared_ptr<const Table> table_;
};

}  // namespace mpiemu::port
