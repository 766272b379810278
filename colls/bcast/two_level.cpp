// Broadcast among the nodes' leaders, then on each node, segment by segment.
// Only one rank of a node uses the network.

#include "colls/parts/teams.hpp"
#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps two_level(const Call& call, Parameters parameters) {
  const Segments segments(call.output(), segment_length(call.output().size, call.element_size(), parameters.segsize));
  for (Count at = 0; at < segments.size(); ++at) {
    const Call segment = call.inner(Collective::bcast, {}, segments[at]);
    co_yield among(node_leaders(call), segment);
    co_yield among(my_node(call), segment);
  }
}

const Register registration{
    {Collective::bcast, "two_level", 0, two_level, {{within_a_team, "binomial"}}, Takes::segsize}};

}  // namespace
}  // namespace mpiemu::colls
