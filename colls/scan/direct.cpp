// Direct: each rank sends its vector to all above it at once, and combines those from below.
// Cost: one round of p - 1 messages for each rank, and memory for p vectors.

#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps direct(const Call& call, Parameters) {
  const auto [me, p] = call.position();
  const Bytes size = call.input().size;
  const Scratch vectors(call, (me + 1) * size);
  const auto of = [&](int rank) { return vectors.slice(rank * size, size); };
  co_yield copy(call.input(), of(me));
  for (int peer = 0; peer < me; ++peer) co_yield start(receive(of(peer), peer));
  for (int peer = me + 1; peer < p; ++peer) co_yield start(send(of(me), peer));
  co_yield wait();
  const int last = call.arguments.collective == Collective::scan ? me : me - 1;
  if (last >= 0) co_yield copy(of(last), call.output());
  for (int peer = last - 1; peer >= 0; --peer) co_yield combine(of(peer), call.output());
}

const Register registration{{Collective::scan, "direct", 0, direct}, {Collective::exscan, "direct", 0, direct}};

}  // namespace
}  // namespace mpiemu::colls
