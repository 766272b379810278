// Every rank sends its block straight to every other, all at once, as Open MPI's non-blocking call does.
// Cost: one round of p - 1 messages for each rank.

#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps direct(const Call& call, Parameters) {
  const auto [me, p] = call.position();
  const bool uneven = call.arguments.collective == Collective::allgatherv;
  co_yield copy(call.input(), call.output(me));
  for (int step = 1; step < p; ++step) {
    const int in_rank_order = step <= me ? step - 1 : step;
    const int from = uneven ? wrap(me - step, p) : in_rank_order;
    const int to = uneven ? wrap(me + step, p) : in_rank_order;
    co_yield start(receive(call.output(from), from));
    co_yield start(send(call.output(me), to));
  }
  co_yield wait();
}

const Register registration{{Collective::allgather, "direct", 0, direct},
                            {Collective::allgatherv, "direct", 0, direct}};

}  // namespace
}  // namespace mpiemu::colls
