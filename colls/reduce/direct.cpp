// Direct: the root takes in all the other ranks' vectors at once, and then combines them from the last rank down.
// Cost: latency + (p - 1) * vector / bandwidth, and memory for p vectors.

#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps direct(const Call& call, Parameters) {
  if (!call.is_root()) {
    co_yield send(call.input(), call.root());
    co_return;
  }
  const Bytes size = call.input().size;
  const Scratch vectors(call, call.size * size);
  const auto of = [&](int rank) { return vectors.slice(rank * size, size); };
  for (int peer = 0; peer < call.size; ++peer) {
    const Step step = peer == call.rank ? copy(call.input(), of(peer)) : start(receive(of(peer), peer));
    co_yield step;
  }
  co_yield wait();
  co_yield copy(of(call.size - 1), call.output());
  for (int peer = call.size - 2; peer >= 0; --peer) co_yield combine(of(peer), call.output());
}

const Register registration{{Collective::reduce, "direct", 0, direct}};

}  // namespace
}  // namespace mpiemu::colls
