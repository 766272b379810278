// MPICH's pairwise exchange: in round k, send the rank k up its block, and add that of the rank k down to one's own.
// Cost: (p - 1) * (latency + block / bandwidth). Best for long vectors.

#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps pairwise(const Call& call, Parameters) {
  const auto [me, p] = call.position();
  const Scratch sum(call, call.output().size);
  const Scratch incoming(call, sum.size);
  co_yield copy(call.input(me), sum);
  for (int round = 1; round < p; ++round) {
    const int to = wrap(me + round, p);
    co_yield exchange(send(call.input(to), to), receive(incoming, wrap(me - round, p)));
    co_yield combine(incoming, sum);
  }
  co_yield copy(sum, call.output());
}

const Register registration{
    {Collective::reduce_scatter, "pairwise", 0, pairwise, {{non_commutative, "recursive_doubling"}}},
    {Collective::reduce_scatter_block, "pairwise", 0, pairwise, {{non_commutative, "recursive_doubling"}}}};

}  // namespace
}  // namespace mpiemu::colls
