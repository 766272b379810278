// Recursive halving: give half of the remaining blocks to a rank half as far away in each round.
// Cost: log p * latency + vector / bandwidth. Best for short and middling vectors.

#include "colls/parts/folding.hpp"
#include "colls/reduce_scatter/working_copy.hpp"
#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps recursive_halving(const Call& call, Parameters) {
  const Fold fold(call.size, Fold::odd);
  const WorkingCopy work(call);
  const int me = fold.index_of(call.rank);
  co_yield work.fill();
  co_yield fold_in(call, fold, work.sums, work.incoming);
  if (fold.sits_out(call.rank)) {
    if (call.output().size > 0) co_yield receive(call.output(), call.rank + 1);
    co_return;
  }
  for (int distance = fold.size() / 2; distance > 0; distance /= 2) {
    const auto half_of = [&](int index) {
      return work.between(fold.first_of(index - index % distance), fold.first_of(index - index % distance + distance));
    };
    const int peer = fold.rank_at(me ^ distance);
    const Buffer kept = half_of(me);
    if (kept.size > 0) co_yield start(receive(work.landing(kept), peer));
    if (half_of(me ^ distance).size > 0) co_yield send(half_of(me ^ distance), peer);
    co_yield wait();
    co_yield combine(work.landing(kept), kept);
  }
  co_yield copy(work.block(call.rank), call.output());
  if (fold.is_paired(call.rank) && work.block(call.rank - 1).size > 0)
    co_yield send(work.block(call.rank - 1), call.rank - 1);
}

const Register registration{
    {Collective::reduce_scatter, "recursive_halving", 2, recursive_halving, {{non_commutative, "non-overlapping"}}},
    {Collective::reduce_scatter_block, "recursive_halving", 3, recursive_halving, {{non_commutative, "basic_linear"}}}};

}  // namespace
}  // namespace mpiemu::colls
