#include <gmock/gmock.h>

#include "tests/support/paths.hpp"
#include "tests/support/ranks.hpp"

namespace mpiemu::tests {
namespace {

using testing::HasSubstr;

// The message that docs/architecture.md follows.
constexpr Time send_overhead = 300ns;
constexpr Time wire = 1us + 1000 / Rate{12.5e9};
constexpr Time receive_overhead = 200ns;
constexpr Time copy = 1000 / Rate{10e9};

sim::Job two_nodes(std::vector<std::string> overrides = {}) {
  overrides.insert(overrides.end(), {"paths.other_node.send_overhead=300ns", "paths.other_node.receive_overhead=200ns",
                                     "node.copy_rate=10GB/s"});
  return job_on(source_path("tests/workloads/cluster.xml"), 2, overrides);
}

// When the receive ends, if rank 0 sends after 2 us and rank 1 does this first.
Time received_after(const std::function<void(Port&)>& first) {
  Time received{};
  run(two_nodes(), [&](Port& port, int me) {
    if (me == 0) {
      port.work(2us);
      send(port, 1, 1000);
      EXPECT_EQ(port.now(), 2us + send_overhead);
      return;
    }
    first(port);
    receive(port, 0, 1000);
    received = port.now();
  });
  return received;
}

TEST(Driver, AWaitingRankHandlesAMessageAsItArrives) {
  EXPECT_EQ(received_after([](Port&) {}), 2us + send_overhead + wire + receive_overhead);
}

TEST(Driver, AComputingRankHandlesItInItsNextWait) {
  EXPECT_EQ(received_after([](Port& port) { port.work(10us); }), 10us + receive_overhead);
}

TEST(Driver, AMessageHandledBeforeItsReceiveIsCopiedAgain) {
  const auto probe = [](Port& port) { port.ask(port::Probe{{}, port::WaitMode::block, false}); };
  EXPECT_EQ(received_after(probe), 2us + send_overhead + wire + receive_overhead + copy);
}

TEST(Driver, ComputeIsScaledAndReadingTheClockDoesNotChangeIt) {
  const observe::Result result = run(two_nodes({"node.core_speed=4"}), [](Port& port, int /*me*/) {
    for (int turn = 1; turn <= 10; ++turn) {
      port.work(2us);
      EXPECT_EQ(port.now(), turn * 500ns);
    }
  });
  EXPECT_EQ(result.predicted, 5us);
  EXPECT_EQ(result.compute, 5us);
}

TEST(Driver, ALoopThatOnlyReadsTheClockPaysForAllButItsFirstReadings) {
  const observe::Result result = run(job_on("cluster", 1), [](Port& port, int /*me*/) {
    for (int turn = 0; turn < 100'000; ++turn) port.now();
  });
  EXPECT_EQ(result.predicted, (100'000 - port::free_clock_reads) * port::clock_read_cost);
}

// Such calls fill a batch many times over.
TEST(Driver, LocalCallsNeitherTakeTimeNorShowWhatHasCompleted) {
  const FunctionId local = function_named("MPI_Comm_rank").id;
  const observe::Result result = run(two_nodes(), [&](Port& port, int me) {
    if (me == 1) return receive(port, 0, 1000);
    const port::RequestId request = start_send(port, 1, 1000);
    for (int call = 0; call < 10'000; ++call) {
      port.enter(local, nullptr);
      port.leave();
    }
    EXPECT_FALSE(port.is_complete(request));
    finish(port, request);
  });
  EXPECT_EQ(result.predicted, send_overhead + wire + receive_overhead);
  EXPECT_EQ(result.functions.at(0).calls, 10'000);
}

TEST(Driver, NoOtherRankRunsBetweenTwoWaitsHoweverManyCallsLieBetween) {
  const FunctionId isend = function_named("MPI_Isend").id;
  const FunctionId local = function_named("MPI_Comm_rank").id;
  std::vector<int> order;
  const observe::Result result = run(two_nodes(), [&](Port& port, int me) {
    if (me == 1) port.sleep(1ns);
    for (int message = 0; me == 0 && message < 1000; ++message) {
      for (const FunctionId function : {local, local, isend}) {
        port.work(1us);
        port.enter(function, nullptr);
        if (function == isend) start_send(port, 1, 0);
        port.leave();
      }
    }
    order.push_back(me);
  });
  EXPECT_THAT(order, testing::ElementsAre(0, 1));
  EXPECT_EQ(result.compute, 3000us / 2);
  EXPECT_GE(result.predicted, 1000 * (3us + send_overhead));
}

TEST(Driver, RanksOfOneProcessShareTheListOfAnUnevenCommunicator) {
  const std::vector<int> order = {2, 0, 3, 1};
  std::set<const int*> lists;
  run(job_on("cluster", 4), [&](Port& port, int me) {
    const auto key = static_cast<int>(std::ranges::find(order, me) - order.begin());
    const port::Communicator made = *port.make(port::Split{port::world_communicator, 0, key});
    EXPECT_EQ(made.rank, key);
    EXPECT_TRUE(std::ranges::equal(made.group.view().members, order));
    lists.insert(made.group.view().members.data());
  });
  EXPECT_EQ(lists.size(), 1);
}

TEST(Driver, AServicesRefusalNamesTheRankAndItsCall) {
  const observe::Result result = sim::simulate(job_on("cluster", 2), [](Port& port) {
    port.enter(function_named("MPI_Comm_dup").id, nullptr);
    if (port.identity().rank == 0) finish(port, port.start({}));
    port.ask(port::Duplicate{port::world_communicator});
  });
  EXPECT_FALSE(result.completed);
  EXPECT_THAT(result.failure, HasSubstr("rank 1 in MPI_Comm_dup: rank 0 called"));
}

}  // namespace
}  // namespace mpiemu::tests
