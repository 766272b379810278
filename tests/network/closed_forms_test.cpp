#include <gmock/gmock.h>

#include "tests/network/testbed.hpp"

namespace mpiemu::network {
namespace {

using namespace std::chrono_literals;

// Small messages queue in hybrid mode and large ones flow, so each case is tried with both.
class ClosedForm : public testing::TestWithParam<std::tuple<Mode, Bytes>> {
 protected:
  static void expect_near(Time time, Time expected) {
    EXPECT_NEAR(to_seconds(time), to_seconds(expected), 1e-4 * to_seconds(expected));
  }

  const Mode mode = std::get<0>(GetParam());
  const Bytes size = std::get<1>(GetParam());
  const Time alone = size / link_rate;
};

TEST_P(ClosedForm, PingPongTakesTwoLatenciesAndTwoTransmissions) {
  Testbed bed(platform_of(2), mode);
  bed.send(0, 1, size, [&] { bed.send(1, 0, size); });
  EXPECT_EQ(bed.run(), 2 * (2 * link_latency + alone));
}

TEST_P(ClosedForm, OppositeDirectionsDoNotShare) {
  Testbed bed(platform_of(2), mode);
  bed.send(0, 1, size);
  bed.send(1, 0, size);
  EXPECT_EQ(bed.run(), 2 * link_latency + alone);
}

TEST_P(ClosedForm, TwoFlowsOnOneLinkTakeTwiceAsLong) {
  Testbed bed(platform_of(3), mode);
  bed.send(0, 1, size);
  bed.send(0, 2, size);
  expect_near(bed.run(), 2 * link_latency + 2 * alone);
}

TEST_P(ClosedForm, ManyToOneIsLimitedByTheReceiversLink) {
  Testbed bed(platform_of(33), mode);
  for (int from = 1; from <= 32; ++from) bed.send(from, 0, size);
  expect_near(bed.run(), 2 * link_latency + 32 * alone);
}

TEST_P(ClosedForm, ASaturatedBisectionIsLimitedByTheLinksAcrossIt) {
  // Two leaves of 8 nodes, each with 2 links up.
  Testbed bed(platform_of(16, platform::FatTree{{{8, 2}, {2, 0}}}), mode);
  for (int from = 0; from < 16; ++from) bed.send(from, (from + 8) % 16, size);
  expect_near(bed.run(), 4 * link_latency + 4 * alone);
}

TEST_P(ClosedForm, ReadersInANodeShareItsMemoryBandwidth) {
  platform::Platform platform = platform_of(1);
  platform.node = {.cores_per_socket = 8, .memory_bandwidth = link_rate};
  Testbed bed(platform, mode);
  for (int core = 0; core < 4; ++core) bed.send({.from = {0, 0, core}, .to = {0, 0, core + 4}, .bytes = size});
  expect_near(bed.run(), 4 * alone);
}

INSTANTIATE_TEST_SUITE_P(Modes, ClosedForm,
                         testing::Combine(testing::Values(Mode::hybrid, Mode::flow, Mode::simgrid),
                                          testing::Values(1000, 1'000'000)));

// Were they to share it, all would arrive at the end.
TEST(SmallMessages, CrossALinkInTheOrderOfSendingInEitherMode) {
  constexpr Bytes size = 8000;
  for (const Mode mode : {Mode::hybrid, Mode::flow}) {
    for (const bool is_incast : {true, false}) {
      Testbed bed(platform_of(5), mode);
      std::vector<const Testbed::Outcome*> sent(20);
      for (int nth = 0; nth < 20; ++nth)
        sent[nth] = is_incast ? &bed.send(1 + nth % 4, 0, size) : &bed.send(0, 1 + nth % 4, size);
      bed.run();
      for (int nth = 0; nth < 20; ++nth) EXPECT_EQ(sent[nth]->sent, (nth + 1) * size / link_rate) << nth;
    }
  }
}

TEST(Flows, ALateFlowSharesFromItsStart) {
  Testbed bed(platform_of(3));
  const Testbed::Outcome& first = bed.send(0, 2, 1'000'000);
  bed.at(50us, [&] { bed.send(1, 2, 1'000'000); });
  EXPECT_EQ(bed.run(), 200us + 2 * link_latency);
  EXPECT_EQ(first.sent, 150us);
}

TEST(Flows, ALimitedFlowLeavesTheRestToOthers) {
  Testbed bed(platform_of(3));
  bed.send({.from = {0}, .to = {2}, .bytes = 1'000'000, .limit = Rate{2e9}});
  const Testbed::Outcome& other = bed.send(1, 2, 800'000);
  EXPECT_EQ(bed.run(), 500us + 2 * link_latency);
  EXPECT_EQ(other.sent, 100us);
}

platform::Platform with_memory() {
  platform::Platform platform = platform_of(2);
  platform.node.cores_per_socket = platform.node.cores_per_l3 = 64;
  platform.node.memory_bandwidth = link_rate;
  return platform;
}

TEST(Memory, CoresQueueForIt) {
  // Alone, a core thinks for as long as it is served. All of n are then thinking for 1/n! over the sum of 1/k! of the
  // time.
  for (const auto& [cores, idle] : {std::pair(1, 1 / 2.0), {2, 1 / 5.0}, {3, 1 / 16.0}, {64, 0}}) {
    Testbed bed(with_memory());
    for (int core = 0; core < cores; ++core) bed.use_memory(core, 1'000'000, Rate{5e9});
    EXPECT_NEAR(to_seconds(bed.run()), cores * 100e-6 / (1 - idle), 1e-9) << cores;
  }
}

TEST(Memory, AMessageSharesItWithACore) {
  Testbed bed(with_memory());
  const Testbed::Outcome& core = bed.use_memory(0, 1'000'000, link_rate);
  bed.send(0, 1, 1'000'000);
  bed.run();
  EXPECT_EQ(core.arrived, 200us);
}

TEST(Flows, ThoseOnOneRouteEachGetAShare) {
  constexpr Bytes size = 1'000'000;
  Testbed bed(platform_of(3));
  const Testbed::Outcome& single = bed.send(1, 2, size);
  for (int flow = 0; flow < 3; ++flow) bed.send(0, 2, 2 * size);
  const Time last = bed.run();
  EXPECT_NEAR(to_seconds(single.sent), to_seconds(4 * size / link_rate), 1e-9);
  EXPECT_NEAR(to_seconds(last), to_seconds(2 * link_latency + 7 * size / link_rate), 1e-9);
}

TEST(Flows, TensOfThousandsOutOfStepEndWithinAHundredthOfTheirTime) {
  constexpr int receivers = 20'000;
  const auto size_for = [](int receiver) { return Bytes{1'000'000} + 50 * receiver; };
  Testbed bed(platform_of(3 * receivers));
  std::vector<const Testbed::Outcome*> longer;
  for (int to = 0; to < receivers; ++to) {
    bed.send(receivers + to, to, size_for(to));
    longer.push_back(&bed.send(2 * receivers + to, to, 2 * size_for(to)));
  }
  bed.run();
  for (int to = 0; to < receivers; ++to)
    ASSERT_NEAR(to_seconds(longer[to]->sent) / to_seconds(3 * size_for(to) / link_rate), 1, 0.01) << to;
}

TEST(Adapter, HandlesOneMessageInEachGap) {
  platform::Platform platform = platform_of(2);
  platform.network.message_gap = 100ns;
  Testbed bed(platform);
  for (int i = 0; i < 11; ++i) bed.send(0, 1, 0);
  EXPECT_EQ(bed.run(), 1us + 2 * link_latency);
}

TEST(Packets, EachTakesItsOverheadOnTheWire) {
  platform::Platform platform = platform_of(2);
  platform.network.packet_payload = 512;
  platform.network.packet_overhead = 40;
  Testbed bed(platform);
  bed.send(0, 1, 1025);
  EXPECT_EQ(bed.run(), 2 * link_latency + (1025 + 3 * 40) / link_rate);
}

std::size_t hops(const Shape& shape, int nodes, int from, int to) {
  return Testbed(platform_of(nodes, shape)).route({from}, {to}).size();
}

TEST(Routes, ATorusGoesTheShortWayRoundAndAMeshCannot) {
  EXPECT_EQ(hops(platform::Torus{{4, 8}, {true, true}}, 32, 0, 31), 2);
  EXPECT_EQ(hops(platform::Torus{{4, 8}, {true, false}}, 32, 0, 31), 8);
  EXPECT_EQ(hops(platform::Torus{{4, 8}, {true, true}}, 32, 0, 2 * 8 + 4), 6);
}

TEST(Routes, AFatTreeClimbsOnlyAsFarAsItMust) {
  const platform::FatTree tree{{{4, 4}, {4, 4}, {4, 0}}};
  EXPECT_EQ(hops(tree, 64, 0, 3), 2);
  EXPECT_EQ(hops(tree, 64, 0, 4), 4);
  EXPECT_EQ(hops(tree, 64, 0, 16), 6);
}

TEST(Routes, ADragonflyCrossesOneGlobalLinkAtMost) {
  const platform::Dragonfly fly{3, 4, 2, 1, link_rate, link_latency};
  EXPECT_EQ(hops(fly, 24, 0, 1), 2);
  EXPECT_EQ(hops(fly, 24, 0, 2), 3);
  for (int to = 8; to < 24; ++to) EXPECT_THAT(hops(fly, 24, 0, to), testing::AllOf(testing::Ge(3), testing::Le(5)));
}

TEST(Routes, AGraphTakesTheShortestPathAtItsSlowestLinksRate) {
  const platform::Graph graph{{"a", "b", "near", "far", "farther"},
                              {{0, 3, link_rate, 1us},
                               {3, 4, link_rate, 1us},
                               {4, 1, link_rate, 1us},
                               {0, 2, link_rate, 1us},
                               {2, 1, Rate{1e9}, 1us}}};
  Testbed bed(platform_of(2, graph));
  bed.send(0, 1, 1000);
  EXPECT_EQ(bed.run(), 3us);
}

}  // namespace
}  // namespace mpiemu::network
