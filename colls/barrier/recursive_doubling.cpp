// Recursive doubling: greet a rank twice as far away in each round. Ranks beyond a power of two report to one within.
// Cost: log p * latency, and two more unless p is a power of two.

#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps recursive_doubling(const Call& call, Parameters) {
  const auto [me, p] = call.position();
  const int within = power_of_two_within(p);
  if (me >= within) {
    co_yield exchange(send({}, me - within), receive({}, me - within));
    co_return;
  }
  if (me + within < p) co_yield receive({}, me + within);
  for (int distance = 1; distance < within; distance *= 2) {
    co_yield exchange(send({}, me ^ distance), receive({}, me ^ distance));
  }
  if (me + within < p) co_yield synchronous(send({}, me + within));
}

const Register registration{{Collective::barrier, "recursive_doubling", 3, recursive_doubling},
                            {Collective::barrier, "two_proc", 5, recursive_doubling, {{not_two_ranks}}}};

}  // namespace
}  // namespace mpiemu::colls
