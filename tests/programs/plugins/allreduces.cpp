// One allreduce that takes no time, one that takes a shipped one's name, and an allreduce and a barrier with mistakes.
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
  if ((mistake == "in_place" && call.arguments.in_place) || (mistake == "pair" && p == 2) ||
      (mistake == "odd" && call.count() == 7))
    co_return;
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

// All report to rank 0, which lets them go.
Steps reporting(const Call& call, Parameters /*parameters*/) {
  for (int peer = 1; peer < call.size && call.rank == 0; ++peer) co_yield receive({}, peer);
  if (call.rank != 0) co_yield send({}, 0);
  if (mistake == "open") co_return;
  for (int peer = 1; peer < call.size && call.rank == 0; ++peer) co_yield send({}, peer);
  if (call.rank != 0) co_yield receive({}, 0);
}

const Register algorithms{{Collective::barrier, "reporting", 0, reporting},
                          {Collective::allreduce, "doubling", 0, doubling, {{not_a_power_of_two, "ring"}}},
                          {Collective::allreduce, "at_once", 0, at_once},
                          {Collective::allreduce, "ring", 0, renamed}};

}  // namespace
