// SimGrid's engine as the reference for our routes and for the default mode.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "base/statistics.hpp"
#include "network/max_min.hpp"
#include "tests/network/testbed.hpp"
#include "tests/support/errors.hpp"

namespace mpiemu::network {
namespace {

using namespace std::chrono_literals;
using platform::Platform;

Platform tree_as_graph() {
  platform::Graph graph;
  constexpr int nodes = 24, leaves = 4;
  for (int vertex = 0; vertex <= nodes + leaves; ++vertex) graph.vertices.push_back(std::to_string(vertex));
  for (int node = 0; node < nodes; ++node)
    graph.links.push_back({node, nodes + node % leaves, link_rate, link_latency});
  for (int leaf = 0; leaf < leaves; ++leaf) graph.links.push_back({nodes + leaf, nodes + leaves, Rate{25e9}, 1us});
  return platform_of(nodes, graph);
}

Platform three_levels() {
  Platform platform = platform_of(30, platform::FatTree{{{4, 2}, {4, 3}, {2, 0}}});
  platform.network.switch_bandwidth = Rate{8e9};
  return platform;
}

Platform with_busy_nodes() {
  Platform platform = platform_of(12, platform::FatTree{{{8, 4}, {3, 0}}});
  platform.node = {.cores_per_socket = 4, .memory_bandwidth = Rate{15e9}};
  platform.network.adapters = platform.network.stripes = 2;
  platform.network.stripe_from = 64 << 10;
  platform.network.message_gap = 20ns;
  platform.network.packet_payload = 4096;
  platform.network.packet_overhead = 64;
  return platform;
}

Platform adaptive_dragonfly() {
  Platform platform = platform_of(24, platform::Dragonfly{4, 3, 2, 2, Rate{5e9}, 1us});
  platform.network.routing = platform::Routing::adaptive;
  return platform;
}

// SimGrid has zones of its own for these,
const std::map<std::string, Platform> with_zones = {
    {"crossbar", platform_of(24)},
    {"fat tree", three_levels()},
    {"torus", platform_of(24, platform::Torus{{4, 2, 1, 3}, {true, true, true, true}})},
    {"dragonfly", platform_of(23, platform::Dragonfly{4, 3, 2, 1, Rate{5e9}, 1us})},
    {"graph", tree_as_graph()}};
// and not for all of these.
const std::map<std::string, Platform> others = {{"mesh", platform_of(25, platform::Torus{{5, 5}, {false, false}})},
                                                {"adaptive dragonfly", adaptive_dragonfly()},
                                                {"striped tree with memory buses", with_busy_nodes()}};

// Each link by its figures and by the pairs of nodes that cross it, whatever it is called.
std::multiset<std::string> wiring_of(const Platform& platform, Mode mode) {
  Testbed bed(platform, mode);
  std::map<std::string, std::string> links;
  for (int from = 0; from < *platform.nodes; ++from) {
    for (int to = 0; to < *platform.nodes; ++to) {
      for (const Hop& hop : bed.hops({from}, {to})) {
        const std::string figures = fmt::format("{:.6g} {}:", hop.bandwidth.bytes_per_second, hop.latency.count());
        links.try_emplace(hop.link, figures).first->second += fmt::format(" {}>{}", from, to);
      }
    }
  }
  std::multiset<std::string> wiring;
  for (const auto& link : links) wiring.insert(link.second);
  return wiring;
}

TEST(SimGridsZones, RouteEveryPairAsOurTopologiesDo) {
  for (const auto& [name, platform] : with_zones) {
    EXPECT_NE(Testbed(platform, Mode::simgrid).route({0}, {1}), Testbed(platform).route({0}, {1})) << name;
    EXPECT_EQ(wiring_of(platform, Mode::simgrid), wiring_of(platform, Mode::hybrid)) << name;
  }
}

// Eight messages of four hops each on sixteen links. By itself, SimGrid would send all but one upwards.
TEST(SimGridsZones, UseBothDirectionsHalfWayRoundARing) {
  Testbed bed(platform_of(8, platform::Torus{{8}, {true}}), Mode::simgrid);
  for (int from = 0; from < 8; ++from) bed.send(from, (from + 4) % 8, 1'000'000);
  EXPECT_NEAR(to_seconds(bed.run()), to_seconds(4 * link_latency + 2'000'000 / link_rate), 1e-10);
}

// Each node has three senders, and each of those sends its next message once the last has arrived.
Time time_of_traffic(const Platform& platform, Mode mode, unsigned seed, double share_of_large) {
  constexpr int senders = 3, messages = 10;
  Testbed bed(platform, mode);
  std::mt19937 random(seed);
  const auto draw = [&] { return static_cast<double>(random()) / static_cast<double>(std::mt19937::max()); };
  const int nodes = *platform.nodes;
  std::vector<std::deque<Transfer>> queues(static_cast<std::size_t>(nodes) * senders);
  for (int sender = 0; sender < std::ssize(queues); ++sender) {
    for (int nth = 0; nth < messages; ++nth) {
      const int from = sender / senders, to = (from + 1 + static_cast<int>(random() % (nodes - 1))) % nodes;
      const bool is_large = draw() < share_of_large;
      const double bits = is_large ? 14 + 5 * draw() : 3 + 11 * draw();
      queues[sender].push_back({.from = {from}, .to = {to}, .bytes = static_cast<Bytes>(std::exp2(bits))});
    }
  }
  const std::function<void(int)> send_next = [&](int sender) {
    if (queues[sender].empty()) return;
    bed.send(queues[sender].front(), [&send_next, sender] { send_next(sender); });
    queues[sender].pop_front();
  };
  for (int sender = 0; sender < std::ssize(queues); ++sender) send_next(sender);
  return bed.run();
}

TEST(RandomTraffic, TakesAsLongInTheDefaultModeAsInSimGridsEngine) {
  std::map<std::string, Platform> all = with_zones;
  all.insert(others.begin(), others.end());
  for (const auto& [name, platform] : all) {
    std::vector<double> differences;
    for (const double share_of_large : {0.02, 0.1, 0.5}) {
      for (unsigned seed = 1; seed <= 3; ++seed) {
        const double reference = to_seconds(time_of_traffic(platform, Mode::simgrid, seed, share_of_large));
        const double hybrid = to_seconds(time_of_traffic(platform, Mode::hybrid, seed, share_of_large));
        differences.push_back(std::abs(hybrid / reference - 1));
      }
    }
    fmt::print("{}: median {:.2f}%, worst {:.2f}%\n", name, 100 * median(differences),
               100 * std::ranges::max(differences));
    EXPECT_LE(median(differences), 0.05) << name;
    EXPECT_LE(std::ranges::max(differences), 0.15) << name;
  }
}

TEST(SimGridsEngine, SharesALinkFairlyWhateverTheRoutesLatencies) {
  Testbed bed(tree_as_graph(), Mode::simgrid);
  const Testbed::Outcome& near = bed.send(4, 0, 1'000'000);
  const Testbed::Outcome& far = bed.send(1, 0, 1'000'000);
  const Testbed::Outcome& held = bed.send({.from = {8}, .to = {0}, .bytes = 250'000, .limit = {1e9}});
  bed.run();
  EXPECT_NEAR(to_seconds(near.sent), 1e6 / 4.5e9, 1e-11);
  EXPECT_EQ(far.arrived - near.arrived, 2us);
  EXPECT_NEAR(to_seconds(held.sent), 250e-6, 1e-11);
}

TEST(SimGridsEngine, KeepsTimeAfterDays) {
  Testbed bed(platform_of(2), Mode::simgrid);
  bed.at(std::chrono::days{30}, [&] { bed.send(0, 1, 1'000'000); });
  EXPECT_NEAR(to_seconds(bed.run() - std::chrono::days{30}), 101e-6, 1e-8);
}

TEST(SimGridsEngine, SlowsCoresAtTheirMemoryAsTheDefaultModeDoes) {
  Platform platform = platform_of(1);
  platform.node = {.cores_per_socket = 4, .memory_bandwidth = link_rate};
  const auto time_in = [&](Mode mode) {
    Testbed bed(platform, mode);
    for (int core = 0; core < 4; ++core) bed.use_memory(core, Bytes{1'000'000} * (core + 1), Rate{3e9});
    return to_seconds(bed.run());
  };
  EXPECT_GT(time_in(Mode::hybrid), 1.1 * 4e6 / 3e9);
  EXPECT_NEAR(time_in(Mode::simgrid), time_in(Mode::hybrid), 1e-9);
}

TEST(TheSolver, IsRefusedIfItGivesAWrongAnswer) {
  const MaxMinSolver ignoring_weights = [](MaxMinProblem& problem) {
    for (MaxMinProblem::Use& use : problem.uses) use.weight = 1;
    share_max_min(problem);
  };
  EXPECT_THAT(tests::error_of([&] { check_solver(ignoring_weights); }), testing::HasSubstr("wrong answers"));
  EXPECT_NO_THROW(check_solver(share_max_min));
}

}  // namespace
}  // namespace mpiemu::network
