#include "colls/bcast/down_a_tree.hpp"

#include "colls/toolkit.hpp"

namespace mpiemu::colls {

Steps down_a_tree(const Call& call, Tree tree, Bytes segsize) {
  constexpr int sends = 2;  // lanes 0 and 1 take the receives in turn
  const Segments segments(call.output(), segment_length(call.output().size, call.element_size(), segsize));
  if (!tree.is_root()) co_yield start(receive(segments[0], tree.parent), 0);
  for (Count at = 0; at < segments.size(); ++at) {
    if (!tree.is_root()) {
      const int lane = static_cast<int>(at % 2);
      if (at + 1 < segments.size()) co_yield start(receive(segments[at + 1], tree.parent), 1 - lane);
      co_yield wait(lane);
    }
    for (const int child : tree.children) co_yield start(send(segments[at], child), sends);
    co_yield wait(sends);
  }
}

}  // namespace mpiemu::colls
