#include "services/gpus/rounds.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace mpiemu::services {

// There is a ring for each adapter. Each takes a node's GPUs in turn from another one, and so leaves by another
// adapter.
Rounds::Rounds(const port::NcclCall& call, const std::vector<platform::Location>& places, const platform::Gpus& gpus)
    : call_(call),
      size_(static_cast<int>(places.size())),
      is_tree_(call.kind == NcclKind::all_reduce && call.bytes <= gpus.nccl_tree_limit) {
  constexpr Bytes most_slices = 64;
  for (int channel = 0; channel < (is_tree_ ? 1 : gpus.adapters); ++channel) {
    std::vector<int>& ring = rings_.emplace_back(size_);
    std::iota(ring.begin(), ring.end(), 0);
    std::ranges::stable_sort(ring, {}, [&](int member) {
      return std::pair(places[member].node, (places[member].device + channel) % gpus.count);
    });
    if (call.kind == NcclKind::broadcast) std::ranges::rotate(ring, std::ranges::find(ring, call.root));
    if (call.kind == NcclKind::reduce) std::ranges::rotate(ring, std::ranges::find(ring, call.root) + 1);
  }
  if (call.kind == NcclKind::broadcast || call.kind == NcclKind::reduce)
    slices_ = static_cast<int>(std::clamp<Bytes>(call.bytes / gpus.adapters / gpus.chunk, 1, most_slices));
  if (call.is_transfer()) return;
  const int one_way = is_tree_ ? static_cast<int>(std::bit_width<unsigned>(size_ - 1)) : size_ - 2 + slices_;
  count_ = call.kind == NcclKind::all_reduce ? 2 * one_way : one_way;
}

std::vector<Rounds::Hop> Rounds::hops(int round) const {
  if (call_.is_transfer()) return {{0, 1, call_.bytes}};
  std::vector<Hop> all;
  if (is_tree_) {
    const bool goes_up = round < count_ / 2;
    const int distance = 1 << (goes_up ? round : count_ - 1 - round);
    const std::vector<int>& order = rings_[0];
    for (int parent = 0; parent + distance < size_; parent += 2 * distance) {
      all.push_back(
          {order[goes_up ? parent + distance : parent], order[goes_up ? parent : parent + distance], call_.bytes});
    }
    return all;
  }
  const bool is_chain = call_.kind == NcclKind::broadcast || call_.kind == NcclKind::reduce;
  const Bytes parts = std::ssize(rings_) * (call_.kind == NcclKind::all_reduce ? size_ : slices_);
  for (const std::vector<int>& ring : rings_) {
    for (int at = 0; at < size_; ++at) {
      if (is_chain && (at == size_ - 1 || round < at || round >= at + slices_)) continue;
      all.push_back({ring[at], ring[(at + 1) % size_], (call_.bytes + parts - 1) / parts});
    }
  }
  return all;
}

}  // namespace mpiemu::services
