#include "port/group.hpp"

#include <algorithm>
#include <numeric>

namespace mpiemu::port {

Group Group::strided(int first, int stride, int size) {
  Group group;
  group.first_ = size > 0 ? first : 0;
  group.stride_ = size > 1 ? stride : 1;
  group.size_ = size;
  return group;
}

Group Group::of(std::vector<int> world_ranks) {
  const int size = static_cast<int>(world_ranks.size());
  if (size == 0) return {};
  const int stride = size > 1 ? world_ranks[1] - world_ranks[0] : 1;
  const auto uneven = [&](int a, int b) { return b - a != stride; };
  if (std::ranges::adjacent_find(world_ranks, uneven) == world_ranks.end()) {
    return strided(world_ranks[0], stride, size);
  }

  std::vector<int> positions(size);
  std::iota(positions.begin(), positions.end(), 0);
  std::ranges::sort(positions, {}, [&](int position) { return world_ranks[position]; });
  Group group;
  group.size_ = size;
  group.table_ = std::make_shared<const Table>(Table{std::move(world_ranks), std::move(positions)});
  return group;
}

std::optional<int> Group::rank_of(int world_rank) const {
  if (table_) {
    const auto member = [&](int position) { return table_->members[position]; };
    const auto found = std::ranges::lower_bound(table_->by_world_rank, world_rank, {}, member);
    if (found == table_->by_world_rank.end() || member(*found) != world_rank) return std::nullopt;
    return *found;
  }
  const int rank = (world_rank - first_) / stride_;
  if (rank < 0 || rank >= size_ || first_ + rank * stride_ != world_rank) return std::nullopt;
  return rank;
}

bool operator==(const Group& a, const Group& b) {
  if (a.table_ && b.table_) return a.table_ == b.table_ || a.table_->members == b.table_->members;
  return !a.table_ && !b.table_ && a.first_ == b.first_ && a.stride_ == b.stride_ && a.size_ == b.size_;
}

}  // namespace mpiemu::port
