// Sparbit, from Open MPI 5: every block goes down a binomial tree of its own with the distances halving, so that most
// data travels between near ranks. Cost: ceil(log p) rounds of p - 1 messages in all.

#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps sparbit(const Call& call, Parameters) {
  const auto [me, p] = call.position();
  co_yield copy(call.input(), call.output(me));
  for (int distance = power_of_two_within(p - 1); distance > 0; distance /= 2) {
    for (int travelled = 0; travelled + distance < p; travelled += 2 * distance) {
      co_yield start(send(call.output(wrap(me - travelled, p)), wrap(me + distance, p)));
      co_yield start(receive(call.output(wrap(me - travelled - distance, p)), wrap(me - distance, p)));
    }
    co_yield wait();
  }
}

const Register registration{{Collective::allgather, "sparbit", 7, sparbit},
                            {Collective::allgatherv, "sparbit", 6, sparbit}};

}  // namespace
}  // namespace mpiemu::colls
