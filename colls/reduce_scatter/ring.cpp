// Ring: each block goes once round the ring, gathering every rank's part, and ends at its owner.
// Cost: (p - 1) * latency + vector / bandwidth. Best for long vectors.

#include "colls/reduce_scatter/working_copy.hpp"
#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps ring(const Call& call, Parameters) {
  const auto [me, p] = call.position();
  const WorkingCopy work(call);
  const auto block = [&](int round) { return work.block(wrap(call.rank - 1 - round, call.size)); };
  const auto expect = [&](int round) {
    return start(receive(work.landing(block(round)), wrap(call.rank - 1, call.size)), round % 2);
  };
  co_yield work.fill();
  co_yield expect(1);
  for (int round = 1; round < p; ++round) {
    co_yield send(block(round - 1), wrap(me + 1, p));
    if (round + 1 < p) co_yield expect(round + 1);
    co_yield wait(round % 2);
    co_yield combine(work.landing(block(round)), block(round));
  }
  co_yield copy(work.block(me), call.output());
}

const Register registration{{Collective::reduce_scatter, "ring", 3, ring, {{non_commutative, "non-overlapping"}}}};

}  // namespace
}  // namespace mpiemu::colls
