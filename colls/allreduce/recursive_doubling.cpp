// Recursive doubling: swap and combine the whole vector with a rank twice as far away in each round.
// Cost: log p * (latency + vector / bandwidth), and two more rounds unless p is a power of two. Best for short vectors.

#include "colls/parts/folding.hpp"
#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps recursive_doubling(const Call& call, Parameters) {
  const Fold fold(call.size, Fold::odd);
  const int me = fold.index_of(call.rank);
  const Buffer sum = call.output();
  const Scratch incoming(call, sum.size);
  co_yield copy(call.input(), sum);
  co_yield fold_in(call, fold, sum, incoming);
  for (int distance = 1; distance < fold.size() && !fold.sits_out(call.rank); distance *= 2) {
    const int peer = fold.rank_at(me ^ distance);
    co_yield exchange(send(sum, peer), receive(incoming, peer));
    co_yield accumulate(call, sum, incoming, peer < call.rank);
  }
  co_yield fold_out(call, fold, sum);
}

const Register registration{{Collective::allreduce, "recursive_doubling", 3, recursive_doubling}};

}  // namespace
}  // namespace mpiemu::colls
