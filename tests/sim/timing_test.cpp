#include "tests/support/paths.hpp"
#include "tests/support/ranks.hpp"

namespace mpiemu::tests {
namespace {

using port::Need;
using port::WaitMode;

// Two links of 0.5 us and 12.5 GB/s between any two ranks, and no overheads.
const std::string plain = source_path("tests/workloads/cluster.xml");
constexpr Rate rate{12.5e9};

TEST(Timing, EagerPingPongTakesLatencyAndSizeOverBandwidth) {
  const observe::Result result = run(job_on(plain, 2), [](Port& port, int me) {
    for (int leg = 0; leg < 20; ++leg) leg % 2 == me ? send(port, 1 - me, 5000) : receive(port, 1 - me, 5000);
  });
  EXPECT_EQ(result.predicted, 20 * (1us + 5000 / rate));
  EXPECT_EQ(result.messages, 20);
  EXPECT_EQ(result.bytes, 100000);
}

TEST(Timing, ARendezvousTakesTwoMoreLatencies) {
  const auto one_message = [](Port& port, int me) { me == 0 ? send(port, 1, 1'000'000) : receive(port, 0, 1'000'000); };
  EXPECT_EQ(run(job_on(plain, 2), one_message).predicted, 3us + 1'000'000 / rate);
}

// The receiver copies each message out while the next ones are on the wire.
TEST(Timing, AnIncastTakesItsLinksTimeInEveryNetworkMode) {
  constexpr int senders = 16, each = 25;
  const auto incast = [](Port& port, int me) {
    std::vector<port::RequestId> requests(me == 0 ? senders * each : each);
    for (int nth = 0; port::RequestId & request : requests)
      request = me == 0 ? start_receive(port, 1 + nth++ / each, 8000) : start_send(port, 0, 8000);
    for (const port::RequestId request : requests) finish(port, request);
  };
  for (const network::Mode mode : {network::Mode::hybrid, network::Mode::flow, network::Mode::simgrid}) {
    sim::Job job = spread_on(plain, senders + 1, {"paths.other_node.receive_overhead=0.5us"});
    job.network = mode;
    EXPECT_NEAR(to_seconds(run(job, incast).predicted), to_seconds(senders * each * 8000 / rate + 1500ns),
                mode == network::Mode::simgrid ? 2e-6 : 1e-8);  // there, four share the link at a time
  }
}

TEST(Polling, AMissCostsOnePoll) {
  const observe::Result result = run(job_on("cluster", 1), [](Port& port, int /*me*/) {
    for (int i = 0; i < 1000; ++i) EXPECT_FALSE(port.ask(port::Probe{{}, WaitMode::poll, false}).found);
  });
  EXPECT_EQ(result.predicted, 1000 * 50ns);
}

TEST(Collectives, ArithmeticAndCopiesCostTime) {
  const auto time_with = [](const std::vector<std::string>& overrides) {
    sim::Job job = job_on(plain, 4, overrides);
    job.algorithms = {"allreduce=recursive_doubling"};
    const Blocks vector{.element_size = 8, .count = 125};
    return run(job,
               [&](Port& port, int /*me*/) {
                 finish(port, port.start({.arguments = {Collective::allreduce, vector, vector}}));
               })
        .predicted;
  };
  EXPECT_EQ(time_with({}), 2 * (1us + 1000 / rate));
  EXPECT_EQ(time_with({"node.reduce_rate=1GB/s"}) - time_with({}), 2us);
  EXPECT_EQ(time_with({"node.copy_rate=1GB/s"}) - time_with({}), 1us);
}

TEST(Collectives, ANonBlockingOneAdvancesOnlyInsideCallsUnlessAThreadServesIt) {
  const auto waited_with = [](const Environment& environment) {
    sim::Job job = spread_on("pe", 16);
    job.environment = environment;
    Time waited{};
    run(job, [&](Port& port, int /*me*/) {
      const port::RequestId request = port.start({.arguments = {.collective = Collective::barrier, .blocking = false}});
      port.sleep(1ms);
      const Time start = port.now();
      finish(port, request);
      waited = std::max(waited, port.now() - start);
    });
    return waited;
  };
  EXPECT_GT(waited_with({}), 3 * 800ns);
  EXPECT_EQ(waited_with({{"MP_CSS_INTERRUPT", "yes"}}), Time{});
}

}  // namespace
}  // namespace mpiemu::tests
