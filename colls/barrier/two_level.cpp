// A barrier on each node, one among the nodes' leaders, and another on each node.
// Only one rank of a node uses the network.

#include "colls/parts/teams.hpp"
#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps two_level(const Call& call, Parameters) {
  co_yield among(my_node(call), call);
  co_yield among(node_leaders(call), call);
  co_yield among(my_node(call), call);
}

const Register registration{{Collective::barrier, "two_level", 0, two_level, {{within_a_team, "bruck"}}}};

}  // namespace
}  // namespace mpiemu::colls
