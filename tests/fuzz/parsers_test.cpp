#include <cmath>

#include "calibrate/readers/measurements.hpp"
#include "network/network.hpp"
#include "platform/hostfile.hpp"
#include "platform/quantity.hpp"
#include "selectors/rules/file.hpp"
#include "study/replay.hpp"
#include "tests/fuzz/mutations.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/ranks.hpp"
#include "tests/support/temporary_folder.hpp"

namespace mpiemu::tests {
namespace {

class Damaged : public testing::Test {
 protected:
  TemporaryFolder folder;
};

TEST_F(Damaged, QuantitiesAreNeverNegativeAndRatesNeverZero) {
  fuzz({"0.5us", "64KiB", "12.5GB/s", "100 Gbps", "150M/s", "unlimited"}, 20000, [](const std::string& text) {
    const auto time = platform::parse_time(text);
    const auto bytes = platform::parse_bytes(text);
    const auto rate = platform::parse_rate(text);
    const auto period = platform::parse_period(text);
    if (!time && !bytes && !rate && !period) throw Error("no quantity");
    EXPECT_GE(time.value_or(Time{}), Time{});
    EXPECT_GE(period.value_or(Time{}), Time{});
    EXPECT_GE(bytes.value_or(0), 0);
    EXPECT_GT(rate.value_or(Rate{1}), Rate{0});
  });
}

TEST_F(Damaged, HostFilesGiveNamedHostsWithSlots) {
  fuzz({"a slots=4 max_slots=8\nb slots=2 # old\n", "node-1:4\nnode-2:4\nnode-3\n"}, 2000,
       [&](const std::string& text) {
         for (const platform::HostLine& host : platform::read_hostfile(folder.write("hosts", text))) {
           EXPECT_NE(host.name, "");
           EXPECT_GT(host.slots.value_or(1), 0);
         }
       });
}

TEST_F(Damaged, ClassicRulesThatAreTakenCanBeWrittenAndReadAgain) {
  fuzz({"2 # collectives\n7 2\n1 1\n0 6 0 0\n16 2\n0 1 0 0\n8192 2 4 1024\n2 1\n8 1\n0 3 0 0\n"}, 5000,
       [](const std::string& text) {
         selectors::RulesReading reading;
         const auto rewritten = [&](const std::string& rules) {
           return selectors::classic_rules_text(selectors::parse_classic_rules(rules, "a", reading), reading.version,
                                                {});
         };
         const std::string written = rewritten(text);
         EXPECT_NO_THROW(EXPECT_EQ(rewritten(rewritten(written)), rewritten(written)));
       });
}

TEST_F(Damaged, JsonRulesAreTakenOrRefused) {
  fuzz({R"({"rule_file_version": 3, "module": "tuned", "collectives": {"bcast": [{"comm_size_min": 8, "rules": [
           {"msg_size_min": 10, "msg_size_max": "inf", "alg": "chain", "seg_size": 128, "faninout": 2}, {"alg": 1}]}]}})"},
       3000, [](const std::string& text) { selectors::parse_json_rules(text, "rules.json"); });
}

TEST_F(Damaged, BenchmarkOutputGivesOnlyFinitePositiveTimes) {
  const std::vector<std::string> samples{
      "# OSU MPI Latency Test v5.6.2\n# Size  Latency (us)\n8  1.50\n1024  2.25\n",
      "# OSU MPI-CUDA Latency Test\n# Send Buffer on DEVICE (D) and Receive Buffer on HOST (H)\n# Size Latency (us)\n8 "
      "9.5\n",
      "# OSU MPI Multiple Bandwidth / Message Rate Test\n# [ pairs: 32 ] [ window size: 64 ]\n# Size  MB/s  "
      "Messages/s\n"
      "1000 8000.00 8000000.00\n",
      "# Benchmarking Alltoall\n# #processes = 8\n#bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]\n4 1000 1.0 "
      "3.0 2.0\n",
      "  8 40.690104  0.00000150\n 1024 3472.222222  0.00000225\n",
      "Core 1,Core 2,bytes,microseconds\n0,1,8,1.5\n0,5,1024,2.25\n",
      "benchmark;ranks;\"Size\";\"Time (ms)\"\nbcast;4;8;0,0015\nbcast;4;1KiB;0,00225\n"};
  fuzz(samples, 1500, [&](const std::string& text) {
    const calibrate::LabelledFile file{folder.write("run.txt", text),
                                       calibrate::parse_labels(text.starts_with("Core") ? "" : "other_node")};
    for (const calibrate::Series& series :
         calibrate::read_measurements({file}, {.sockets = 2, .cores_per_socket = 4}).series) {
      for (const auto& [bytes, seconds] : series.seconds)
        EXPECT_TRUE(bytes >= 0 && seconds > 0 && std::isfinite(seconds));
    }
  });
}

TEST_F(Damaged, TextTracesReplayForwardsOrAreRefused) {
  const std::vector<std::string> samples{
      "0 init\n1 init\n0 compute 2e6\n0 isend 1 5 1000 0\n1 recv 0 5 1000 0\n0 wait 0 1 5\n0 sleep 0.1\n0 finalize\n1 "
      "finalize\n",
      "0 init\n1 init\n0 bcast 100 1 0\n1 bcast 100 1 0\n0 allreduce 125 0 0\n1 allreduce 125 0 0\n0 gatherv 4 4 6 0 0 "
      "0\n"
      "1 gatherv 6 4 6 0 0 0\n0 alltoall 8 8 0 0\n1 alltoall 8 8 0 0\n0 finalize\n1 finalize\n"};
  fuzz(samples, 600, [&](const std::string& text) {
    const auto trace = trace::open_trace(folder.write("trace.txt", text), 1e9);
    sim::Job job = job_on("cluster", trace->ranks);
    job.measure_compute = true;
    const observe::Result result = study::replay(job, *trace).result;
    if (!result.completed) throw Error("{}", result.failure);
    EXPECT_GE(result.predicted, Time{});
  });
}

TEST_F(Damaged, PlatformsThatAreTakenCarryAMessage) {
  const std::vector<std::string> samples{
      R"({"nodes": 8, "node": {"sockets": 2, "cores_per_socket": 2, "core_speed": 1.5}, "network": {"topology": "fat_tree",
          "radix": 4, "oversubscription": 2, "bandwidth": "200Gbps", "latency": "0.5us", "message_rate": "150M/s"}})",
      R"({"network": {"topology": "torus", "dimensions": [2, 2, 3], "packet_payload": 512, "packet_overhead": 32},
          "paths": {"other_node": {"send_overhead": [{"from": 0, "time": "1us"}, {"from": 64, "time": "2us", "rate": "8GB/s"}]}}})",
      R"({"network": {"topology": "dragonfly", "groups": 3, "routers_per_group": 2, "nodes_per_router": 1}})"};
  fuzz(samples, 600, [&](const std::string& text) {
    const observe::Result result = sim::simulate(spread_on(folder.write("my.json", text), 4), [](Port& port) {
      port.post(port::Initialize{});
      if (port.identity().rank == 0) send(port, 3, 100000);
      if (port.identity().rank == 3) receive(port, 0, 100000);
      port.ask(port::Finalize{});
    });
    if (!result.completed) throw Error("{}", result.failure);
    EXPECT_GT(result.predicted, Time{});
  });
}

}  // namespace
}  // namespace mpiemu::tests
