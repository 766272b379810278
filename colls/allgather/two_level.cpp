// Gather on each node, share among the nodes' leaders, and broadcast on each node.
// Only one rank of a node uses the network.

#include "colls/parts/node_order.hpp"
#include "colls/parts/teams.hpp"
#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps two_level(const Call& call, Parameters) {
  const Bytes block = call.output().size;
  const Team leaders = node_leaders(call);
  const Team node = my_node(call);
  const Scratch all(call, leaders.has_me() ? block * call.size : 0);
  const Buffer ours = node_block(all, leaders, node.size * block);
  co_yield among(node, with_blocks(call, Collective::gather, call.input(), ours, block));
  co_yield among(leaders, with_blocks(call, Collective::allgather, ours, all, node.size * block));
  if (leaders.has_me()) co_yield between_orders(call, all, &Call::output, Order::of_ranks);
  co_yield among(node, call.inner(Collective::bcast, {}, call.outputs(0, call.size)));
}

const Register registration{
    {Collective::allgather, "two_level", 0, two_level, {{within_a_team, "bruck"}, {unequal_nodes, "bruck"}}}};

}  // namespace
}  // namespace mpiemu::colls
