// Chain: segments flow to the root up `fanout` chains of ranks; a pipeline is a single chain.
// Cost: (p / fanout + segments) * (latency + segment / bandwidth). Best for very long vectors.

#include "colls/parts/teams.hpp"
#include "colls/reduce/up_a_tree.hpp"
#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps chain(const Call& call, Parameters parameters) {
  return up_a_tree(call, chains(call, parameters.fanout), call.output(), parameters);
}

Steps pipeline(const Call& call, Parameters parameters) {
  return up_a_tree(call, chains(call, 1), call.output(), parameters);
}

// Open MPI's non-blocking form, in which the root changes places with rank 0.
Steps nbc_chain(const Call& call, Parameters parameters) {
  return among(root_first(call), call.inner(Collective::reduce, call.input(), call.output()), "pipeline", parameters);
}

const std::vector<Fallback> keeping_order{{non_commutative, "in-order_binary"}};
const Register registration{{Collective::reduce, "chain", 2, chain, keeping_order, Takes::segsize_and_fanout},
                            {Collective::reduce, "pipeline", 3, pipeline, keeping_order, Takes::segsize},
                            {Collective::reduce, "nbc_chain", 0, nbc_chain, keeping_order, Takes::segsize}};

}  // namespace
}  // namespace mpiemu::colls
