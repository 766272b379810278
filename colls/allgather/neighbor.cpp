// Neighbour exchange: pair up, then swap the newest pair of blocks with the left and the right neighbour in turn.
// Cost: p / 2 * latency + (p - 1) * block / bandwidth. A ring in half the rounds, for an even number of ranks.

#include "colls/parts/dense.hpp"
#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps neighbor(const Call& call, Parameters) {
  const auto [me, p] = call.position();
  co_yield copy(call.input(), call.output(me));
  co_yield exchange(send(call.output(me), me ^ 1), receive(call.output(me ^ 1), me ^ 1));
  int newest = me / 2;
  for (int round = 1; round < p / 2; ++round) {
    const int side = (me + round) % 2 == 0 ? 1 : -1;
    const int arriving = wrap(me / 2 + side * ((round + 1) / 2), p / 2);
    co_yield exchange(send(call.outputs(2 * newest, 2), wrap(me + side, p)),
                      receive(call.outputs(2 * arriving, 2), wrap(me + side, p)));
    newest = arriving;
  }
}

const Register registration{{Collective::allgather, "neighbor", 5, neighbor, {{odd_ranks, "ring"}}},
                            {Collective::allgatherv, "neighbor", 4, densely<neighbor>, {{odd_ranks, "ring"}}}};

}  // namespace
}  // namespace mpiemu::colls
