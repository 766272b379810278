// One allreduce that takes no time, one that takes a shipped one's name, and several with a mistake.
// The variable MISTAKE chooses among those.

#include <cstdlib>
#include <mpiemu/algorithm.hpp>

#include "colls/parts/teams.hpp"

namespace {

using namespace mpiemu;
using namespace mpiemu::colls;

const std::string_view mistake = std::getenv("MISTAKE") != nullptr ? std::getenv("MISTAKE") : "";

Steps doubling(const Call& call, Parameters /*parameters*/) {
  const auto [me, p] = call.position();
  const Scratch theirs(call, call.input().size);
  co_yield copy(call.input(), call.output());
  for (int distance = 1; distance < (mistake == "short" ? 2 : p); distance *= 2) {
    const int peer = mistake == "twice" ? me ^ 1 : mistake == "lost" ? (me + distance) % p : me ^ distance;
    co_yield start(receive(theirs, peer));
    co_yield start(send(call.output(), peer));
    if (mistake != "early") co_yield wait();
    co_yield combine(theirs, call.output());
    co_yield wait();
  }
}

Steps at_once(const Call& call, Parameters /*parameters*/) { co_yield in_hardware(run("recursive_doubling", call)); }
Steps renamed(const Call& call, Parameters /*parameters*/) { co_yield run("recursive_doubling", call); }

const Register algorithms{{Collective::allreduce, "doubling", 0, doubling, {{not_a_power_of_two, "ring"}}},
                          {Collective::allreduce, "at_once", 0, at_once},
                          {Collective::allreduce, "ring", 0, renamed}};

}  // namespace
