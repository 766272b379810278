// Chain: segments flow from the root down `fanout` chains of ranks; a pipeline is a single chain.
// Cost: (p / fanout + segments) * (latency + segment / bandwidth). Best for very long buffers.

#include "colls/bcast/down_a_tree.hpp"
#include "colls/parts/teams.hpp"
#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps chain(const Call& call, Parameters parameters) {
  return down_a_tree(call, chains(call, parameters.fanout), parameters.segsize);
}

Steps pipeline(const Call& call, Parameters parameters) { return chain(call, {.segsize = parameters.segsize}); }

// Open MPI's non-blocking form, in which the root changes places with rank 0.
Steps nbc_chain(const Call& call, Parameters parameters) {
  return among(root_first(call), call.inner(Collective::bcast, {}, call.output()), "pipeline", parameters);
}

const Register registration{{Collective::bcast, "chain", 2, chain, {}, Takes::segsize_and_fanout},
                            {Collective::bcast, "pipeline", 3, pipeline, {}, Takes::segsize},
                            {Collective::bcast, "nbc_chain", 0, nbc_chain, {}, Takes::segsize}};

}  // namespace
}  // namespace mpiemu::colls
