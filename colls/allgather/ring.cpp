// Ring: in each of p - 1 rounds, pass the newest block to the right.
// Cost: (p - 1) * latency + (p - 1) * block / bandwidth. Best for large blocks.

#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps ring(const Call& call, Parameters) {
  const auto [me, p] = call.position();
  co_yield copy(call.input(), call.output(me));
  for (int round = 0; round < p - 1; ++round) {
    co_yield exchange(send(call.output(wrap(me - round, p)), wrap(me + 1, p)),
                      receive(call.output(wrap(me - round - 1, p)), wrap(me - 1, p)));
  }
}

const Register registration{{Collective::allgather, "ring", 4, ring}, {Collective::allgatherv, "ring", 3, ring}};

}  // namespace
}  // namespace mpiemu::colls
