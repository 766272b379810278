// Recursive doubling: swap all that one has with a rank twice as far away in each round.
// Cost: log p * latency + (p - 1) * block / bandwidth. Best for small blocks on a power of two.

#include "colls/parts/dense.hpp"
#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps recursive_doubling(const Call& call, Parameters) {
  const auto [me, p] = call.position();
  co_yield copy(call.input(), call.output(me));
  for (int distance = 1; distance < p; distance *= 2) {
    const int peer = me ^ distance;
    co_yield exchange(send(call.outputs(me - me % distance, distance), peer),
                      receive(call.outputs(peer - peer % distance, distance), peer));
  }
}

const Register registration{
    {Collective::allgather, "recursive_doubling", 3, recursive_doubling, {{not_a_power_of_two, "bruck"}}},
    {Collective::allgatherv, "recursive_doubling", 0, densely<recursive_doubling>, {{not_a_power_of_two, "bruck"}}}};

}  // namespace
}  // namespace mpiemu::colls
