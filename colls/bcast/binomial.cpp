// Binomial tree: the ranks that have the data double in each round.
// Cost: log p * (latency + buffer / bandwidth). Best for short buffers.

#include "colls/bcast/down_a_tree.hpp"
#include "colls/parts/teams.hpp"
#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps binomial(const Call& call, Parameters parameters) {
  return down_a_tree(call, binomial_tree(call), parameters.segsize);
}

// Open MPI's non-blocking form, in which the root changes places with rank 0.
Steps nbc_binomial(const Call& call, Parameters) {
  return among(root_first(call), call.inner(Collective::bcast, {}, call.output()), "binomial");
}

// MPICH's form, which serves the farthest child first, and one child at a time.
Steps mpich_binomial(const Call& call, Parameters) {
  const Tree tree = knomial_tree(call, 2);
  if (!tree.is_root()) co_yield receive(call.output(), tree.parent);
  for (const int child : tree.children) co_yield send(call.output(), child);
}

const Register registration{{Collective::bcast, "binomial", 6, binomial, {}, Takes::segsize},
                            {Collective::bcast, "nbc_binomial", 0, nbc_binomial},
                            {Collective::bcast, "mpich_binomial", 0, mpich_binomial}};

}  // namespace
}  // namespace mpiemu::colls
