// In place: swap blocks with the ranks k up and k down in round k, setting one block aside.
// Cost: (p - 1) * (latency + block / bandwidth), and a copy of half the blocks.

#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps in_place(const Call& call, Parameters) {
  const auto [me, p] = call.position();
  co_yield copy(call.input(me), call.output(me));
  for (int round = 1; round <= p / 2; ++round) {
    const int up = wrap(me + round, p);
    const int down = wrap(me - round, p);
    const Scratch aside(call, call.input(up).size);
    co_yield copy(call.input(up), aside);
    if (up != down) co_yield exchange(send(call.input(down), down), receive(call.output(up), up));
    co_yield exchange(send(aside, up), receive(call.output(down), down));
  }
}

const Register registration{{Collective::alltoall, "in_place", 0, in_place},
                            {Collective::alltoallv, "in_place", 0, in_place},
                            {Collective::alltoallw, "in_place", 0, in_place}};

}  // namespace
}  // namespace mpiemu::colls
