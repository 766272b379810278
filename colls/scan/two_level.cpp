// Scan on each node; the nodes' last ranks then find what lies below their nodes, and broadcast that.
// Only one rank of a node uses the network.

#include "colls/parts/teams.hpp"
#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps two_level(const Call& call, Parameters) {
  const Shape* shape = call.shape;
  const int node = shape->node_of(call.rank);
  const Team neighbours = my_node(call);
  const Team last_ranks{neighbours.rank == neighbours.size - 1 ? node : -1, shape->nodes(),
                        [shape](int number) { return shape->ranks_on(number).back(); }};
  const Scratch below(call, call.input().size);
  co_yield among(neighbours, call, "recursive_doubling");
  co_yield among(last_ranks, call.inner(Collective::exscan, call.output(), below), "recursive_doubling");
  if (node == 0) co_return;
  co_yield among(neighbours, call.inner(Collective::bcast, {}, below, neighbours.size - 1));
  co_yield combine(below, call.output());
}

constexpr Restriction interleaved_nodes{[](const Call& call, Parameters) { return !call.shape->is_consecutive(); },
                                        "the ranks of a node are not consecutive"};

const Register registration{{Collective::scan,
                             "two_level",
                             0,
                             two_level,
                             {{within_a_team, "recursive_doubling"}, {interleaved_nodes, "recursive_doubling"}}}};

}  // namespace
}  // namespace mpiemu::colls
