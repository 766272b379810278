// Linear: the root receives and combines each rank's vector, from the last rank down, which keeps their order.
// Cost: latency + (p - 1) * vector / bandwidth. Best for a few ranks.

#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps linear(const Call& call, Parameters) {
  if (!call.is_root()) {
    co_yield send(call.input(), call.root());
    co_return;
  }
  const Scratch incoming(call, call.input().size);
  const Scratch apart(call, call.arguments.in_place ? call.input().size : 0);
  const Buffer sum = call.arguments.in_place ? apart : call.output();
  const int last = call.size - 1;
  const Step begin = call.rank == last ? copy(call.input(), sum) : receive(sum, last);
  co_yield begin;
  for (int peer = last - 1; peer >= 0; --peer) {
    const Buffer addend = peer == call.rank ? call.input() : incoming;
    if (peer != call.rank) co_yield receive(incoming, peer);
    co_yield combine(addend, sum);
  }
  co_yield copy(sum, call.output());
}

const Register registration{{Collective::reduce, "linear", 1, linear}};

}  // namespace
}  // namespace mpiemu::colls
