// Scatter among the nodes' leaders, then on each node. Only one rank of a node uses the network.

#include "colls/parts/node_order.hpp"
#include "colls/parts/teams.hpp"
#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps two_level(const Call& call, Parameters) {
  const Bytes block = call.output().size;
  const Team leaders = node_leaders(call);
  const Team node = my_node(call);
  const Scratch ours(call, leaders.has_me() ? node.size * block : 0);
  const Scratch all(call, call.is_root() ? call.size * block : 0);
  if (call.is_root()) co_yield between_orders(call, all, &Call::input, Order::of_nodes);
  co_yield among(leaders, with_blocks(call, Collective::scatter, all, ours, node.size * block));
  co_yield among(node, with_blocks(call, Collective::scatter, ours, call.output(), block));
}

const Register registration{
    {Collective::scatter, "two_level", 0, two_level, {{within_a_team, "binomial"}, {unequal_nodes, "binomial"}}}};

}  // namespace
}  // namespace mpiemu::colls
