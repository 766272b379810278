#include "colls/parts/node_order.hpp"

namespace mpiemu::colls {

Call with_blocks(const Call& call, Collective collective, Buffer in, Buffer out, Bytes block) {
  Call inner = call.inner(collective, in, out);
  inner.arguments.input.count = inner.arguments.output.count = block / call.element_size();
  inner.arguments.in_place = false;
  return inner;
}

Steps between_orders(const Call& call, Buffer by_node, Buffer (Call::*own)(int) const, Order into) {
  const Team leaders = node_leaders(call);
  Call leader = call;
  Bytes at = 0;
  for (int node = 0; node < leaders.size; ++node) {
    leader.rank = leaders.member(node);
    const Team team = my_node(leader);
    for (int number = 0; number < team.size; ++number) {
      const Buffer block = (call.*own)(team.member(number));
      const Buffer place = by_node.slice(at, block.size);
      const Step step = into == Order::of_ranks ? copy(place, block) : copy(block, place);
      co_yield step;
      at += block.size;
    }
  }
}

}  // namespace mpiemu::colls
