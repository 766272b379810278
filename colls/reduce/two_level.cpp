// Reduce on each node, then among the nodes' leaders, segment by segment.
// Only one rank of a node uses the network.

#include "colls/parts/teams.hpp"
#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps two_level(const Call& call, Parameters parameters) {
  const Team leaders = node_leaders(call);
  const Bytes length = segment_length(call.input().size, call.element_size(), parameters.segsize);
  const Segments in(call.input(), length);
  const Segments out(call.output(), length);
  const Scratch staging(call, leaders.has_me() ? length : 0);
  for (Count at = 0; at < in.size(); ++at) {
    const Buffer partial = staging.slice(0, in[at].size);
    co_yield among(my_node(call), call.inner(Collective::reduce, in[at], partial));
    co_yield among(leaders, call.inner(Collective::reduce, partial, out[at]));
  }
}

const Register registration{{Collective::reduce,
                             "two_level",
                             0,
                             two_level,
                             {{within_a_team, "binomial"}, {non_commutative, "in-order_binary"}},
                             Takes::segsize}};

}  // namespace
}  // namespace mpiemu::colls
