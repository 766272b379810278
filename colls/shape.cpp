#include "colls/shape.hpp"

#include <unordered_map>

namespace mpiemu::colls {

Shape::Shape(const std::vector<int>& node_of_each_rank) {
  std::unordered_map<int, int> numbers;
  for (const int node : node_of_each_rank) {
    const auto [number, is_new] = numbers.try_emplace(node, nodes());
    if (is_new) ranks_on_.emplace_back();
    ranks_on_[number->second].push_back(size());
    node_of_.push_back(number->second);
    is_consecutive_ &= number->second == nodes() - 1;
  }
  for (const std::vector<int>& ranks : ranks_on_) is_even_ &= ranks.size() == ranks_on_.front().size();
}

}  // namespace mpiemu::colls
