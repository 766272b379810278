// An algorithm and a selector of one's own: on few ranks, an allreduce in which everyone sends to everyone.
//
//   mpiemu plugin -o shout.so shout.cpp
//   mpiemu compare --plugin ./shout.so --selectors openmpi-4.1,shouting --collective allreduce -np 4,64 --sizes 8

#include <mpiemu/algorithm.hpp>
#include <mpiemu/selector.hpp>

namespace {

using namespace mpiemu;
using namespace mpiemu::colls;
using namespace mpiemu::selectors;

// Cost: one latency, and (p - 1) * (overhead + size / bandwidth).
Steps shout(const Call& call, Parameters) {
  const auto [me, p] = call.position();
  const Bytes size = call.input().size;
  const Scratch heard(call, p * size);
  for (int peer = 0; peer < p; ++peer) {
    if (peer == me) continue;
    co_yield start(receive(heard.slice(peer * size, size), peer));
    co_yield start(send(call.input(), peer));
  }
  co_yield copy(call.input(), heard.slice(me * size, size));
  co_yield wait();
  // Every rank combines in the same order, and so gets the same rounding.
  co_yield copy(heard.slice((p - 1) * size, size), call.output());
  for (int peer = p - 2; peer >= 0; --peer) co_yield combine(heard.slice(peer * size, size), call.output());
}

const Register algorithm{{Collective::allreduce, "shout", 0, shout}};

// What its rule leaves open goes to Open MPI's components below it.
void build(Setup& setup) {
  setup.include("openmpi-4.1");
  const Rules rules =
      first_that_holds("my rules", Calls::all, {{Collective::allreduce, WHEN(p <= 8 and total <= 64), "shout"}});
  setup.components.push_back(component_of("mine", 40, rules));
}

const RegisterSelector selector({"shouting", "Open MPI 4.1, with the allreduce shout on few ranks", build});

}  // namespace
