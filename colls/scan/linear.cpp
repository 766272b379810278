// Linear: each rank gets the prefix from the one below, adds its own vector, and passes that on.
// Cost: (p - 1) * (latency + vector / bandwidth).

#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps linear(const Call& call, Parameters) {
  const auto [me, p] = call.position();
  const bool inclusive = call.arguments.collective == Collective::scan;
  const Scratch other(call, call.input().size);
  const Buffer below = inclusive ? other : call.output();
  const Buffer including_me = inclusive ? call.output() : other;
  const bool needs_sum = inclusive || me + 1 < p;
  if (needs_sum) co_yield copy(call.input(), including_me);
  if (me > 0) co_yield receive(below, me - 1);
  if (me > 0 && needs_sum) co_yield combine(below, including_me);
  if (me + 1 < p) co_yield send(including_me, me + 1);
}

const Register registration{{Collective::scan, "linear", 1, linear}, {Collective::exscan, "linear", 1, linear}};

}  // namespace
}  // namespace mpiemu::colls
