#include "calibrate/calibrate.hpp"
#include "calibrate/loops/loops.hpp"
#include "study/explain.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/programs.hpp"
#include "tests/support/ranks.hpp"

namespace mpiemu::study {
namespace {

using namespace tests;

std::string testbed() { return source_path("tests/data/gpus.json"); }
std::string run_part(const std::string& options, const std::string& part) {
  return "mpirun --compute none --platform '" + testbed() + "' " + options + program("devices") + part;
}

class Cuda : public testing::TestWithParam<std::string> {
 protected:
  static void expect_ok(int ranks, const std::string& part, const std::string& environment = "") {
    EXPECT_EQ(output_of(environment + run_part("-np " + std::to_string(ranks) + " --isolation " + GetParam(), part)),
              "ok\n");
  }
};
INSTANTIATE_TEST_SUITE_P(Hosted, Cuda, testing::Values("fiber", "process"));

TEST_P(Cuda, CopiesTakeTheirClosedForms) { expect_ok(1, "copies"); }
TEST_P(Cuda, StreamsKeepTheirOrderAndShareLinks) { expect_ok(1, "streams"); }
TEST_P(Cuda, CallsKeepTheHostAsTheManualSays) { expect_ok(1, "waiting"); }
TEST_P(Cuda, BadPointersGetErrorsAndCorruptNothing) { expect_ok(1, "mistakes"); }
TEST_P(Cuda, AnEventWithoutATimeIsAnErrorAtOnce) { expect_ok(1, "untimed"); }
TEST_P(Cuda, RegisteredRangesMayNotOverlap) { expect_ok(1, "overlaps"); }
TEST_P(Cuda, NcclChecksItsArguments) { expect_ok(1, "nccl-arguments"); }
TEST_P(Cuda, ABadNcclCallFailsItsGroup) { expect_ok(1, "nccl-groups"); }
TEST_P(Cuda, VisibleDevicesAreRenumbered) { expect_ok(1, "visible", "CUDA_VISIBLE_DEVICES=1 "); }
TEST_P(Cuda, FoldedMemoryIsNotCopied) { expect_ok(1, "folded", "MPIEMU_OPTIONS=--fold-memory=1MiB "); }
TEST_P(Cuda, MpiMovesDeviceBuffers) { expect_ok(5, "mpi"); }
TEST_P(Cuda, NcclTakesItsClosedFormsAndMovesData) {
  for (const int ranks : {2, 5}) expect_ok(ranks, "nccl");
}

TEST(Kernels, AreRefusedByName) {
  EXPECT_THAT(complaint_of(run_part("-np 1", "kernel")),
              AllOf(HasSubstr("cudaLaunchKernel"), HasSubstr("cannot run kernels")));
  EXPECT_THAT(complaint_of("mpicc -c saxpy.cu"), HasSubstr("kernels"));
}

TEST(Summary, NamesDevicePathsAndNcclAlgorithms) {
  EXPECT_THAT(run_command(run_part("-np 4", "mpi")).err,
              AllOf(HasSubstr("GPUDirect RDMA"), HasSubstr("staged from GPU")));
  EXPECT_THAT(run_command(run_part("-np 4", "nccl")).err, HasSubstr("ncclAllReduce"));
  EXPECT_THAT(complaint_of("mpirun -np 1" + program("devices") + "copies"), HasSubstr("this platform has none"));
}

// Ranks 0 and 1 share a node, and rank 2 is on the next.
Explanation explained(int to, Bytes bytes, std::array<int, 2> devices, std::vector<std::string> overrides = {}) {
  return explain(job_on(testbed(), 3, std::move(overrides)), {.to = to, .bytes = bytes, .devices = devices});
}

double microseconds(const Explanation& explanation) { return to_seconds(explanation.received) * 1e6; }

TEST(DevicePaths, PeersTakeNvlinkIfThereIsOne) {
  const Explanation linked = explained(1, 1'000'000, {0, 1});
  ASSERT_EQ(linked.route.size(), 1);
  EXPECT_EQ(linked.route[0].link, "node-0 gpu0 to gpu1");
  EXPECT_NEAR(microseconds(linked), 0.2 + 3 + 25, 0.001);
  EXPECT_NEAR(microseconds(explained(1, 1'000'000, {0, 1}, {"gpu.nvlink=false"})), 0.2 + 3 + 100, 0.001);
}

TEST(DevicePaths, SmallMessagesGoDirectlyAndLargeOnesInAPipeline) {
  const Explanation direct = explained(2, 10'000, {0, -1});
  EXPECT_STREQ(direct.choice.name, "GPUDirect RDMA");
  EXPECT_EQ(direct.route[0].link, "node-0 gpu0 to pcie");
  EXPECT_NEAR(microseconds(direct), 1 + 1 + 2, 0.001);
  // A handshake, and then a copy down, the wire and a copy up.
  EXPECT_NEAR(microseconds(explained(2, 10'000, {0, 0}, {"gpu.gpudirect=false"})), 2 + 11 + 3 + 11, 0.001);
  const Explanation staged = explained(2, 20'000'000, {0, 0});
  EXPECT_STREQ(staged.choice.name, "staged from GPU");
  // The wire hides all copies but the first and the last.
  EXPECT_NEAR(microseconds(staged), 2 + 110 + 20 * 201 + 110, 0.01);
}

TEST(DevicePaths, PayNoneOfTheHostsCopies) {
  const std::vector<std::string> copying = {R"(paths.same_socket.send_overhead=[{"rate": "1GB/s"}])",
                                            R"(paths.other_node.receive_overhead=[{"rate": "1GB/s"}])",
                                            R"(paths.other_node.latency=[{"rate": "1GB/s"}])"};
  for (const int to : {1, 2})
    EXPECT_EQ(explained(to, 2'000'000, {0, 1}, copying).received, explained(to, 2'000'000, {0, 1}).received);
}

TEST(DevicePaths, AHostPaysForReachingIntoAGpu) {
  const auto extra = [](int to, std::array<int, 2> devices) {
    return microseconds(explained(to, 8, devices, {"gpu.write_overhead=20us", "gpu.read_overhead=30us"})) -
           microseconds(explained(to, 8, devices));
  };
  EXPECT_NEAR(extra(1, {-1, 0}), 20, 0.001);
  EXPECT_NEAR(extra(2, {-1, 0}), 20, 0.001);
  EXPECT_NEAR(extra(1, {0, -1}), 30, 0.001);
  EXPECT_NEAR(extra(2, {0, -1}), 0, 0.001);
  EXPECT_NEAR(extra(2, {0, 0}), 0, 0.001);
  const std::vector<std::string> in_fragments = {"gpu.write_overhead=20us", "gpu.write_fragment=100"};
  EXPECT_NEAR(microseconds(explained(2, 200, {-1, 0}, in_fragments)) - microseconds(explained(2, 200, {-1, 0})), 60,
              0.001);
}

TEST(DevicePaths, EachGpuLeavesByItsNearestAdapter) {
  const Explanation far = explain(job_on("dgx-a100", 9), {.to = 8, .bytes = 8, .devices = {5, -1}});
  EXPECT_EQ(far.route[1].link, "node-0 pcie2 to adapter5");
}

TEST(DevicePaths, MistakesAreNamed) {
  EXPECT_THAT(error_of([] { explained(1, 8, {0, 2}); }), HasSubstr("there is no GPU 2"));
  EXPECT_THAT(error_of([] { explained(1, 8, {0, 1}, {"gpu.count=3"}); }), HasSubstr("no way from socket0 to gpu2"));
  EXPECT_THAT(error_of([] { explained(1, 8, {0, 0}, {"gpu.count=1"}); }), HasSubstr("the node has no gpu1"));
}

TEST(DeviceCalibration, RecoversAKnownMachineFromOsuOutput) {
  const TemporaryFolder folder;
  const sim::Job truth =
      job_on(testbed(), 2, {"gpu.direct_overhead=2us", "gpu.copy_latency=6us", "gpu.direct_limit=2048"});
  calibrate::Series series{{.pattern = calibrate::Pattern::pingpong,
                            .distance = platform::Distance::other_node,
                            .ranks = 2,
                            .buffers = "DD"}};
  for (Bytes size = 8; size <= 1 << 21; size *= 4) series.seconds[size] = 0;
  std::string table =
      "# OSU MPI-CUDA Latency Test v7.4\n# Send Buffer on DEVICE (D) and Receive Buffer on DEVICE (D)\n# Size Latency "
      "(us)\n";
  auto point = series.seconds.begin();
  for (const double seconds : repeat_benchmark(truth, series))
    table += std::to_string(point++->first) + "  " + std::to_string(seconds * 1e6) + '\n';
  const std::string file = " --as other_node " + folder.write("osu.txt", table);
  const std::string fitted = folder.path("fitted.json");
  complaint_of("mpiemu validate --max-median 5 --platform " + testbed() + file);
  output_of("mpiemu calibrate -o " + fitted + " --base " + testbed() + file);
  output_of("mpiemu validate --max-median 2 --max-p90 5 --platform " + fitted + file);
  EXPECT_EQ(sim::machine_for(job_on(fitted, 2)).platform.gpus->direct_limit, 2048);
  EXPECT_THAT(complaint_of("mpiemu calibrate -o " + fitted + file), HasSubstr("the base has none"));
}

}  // namespace
}  // namespace mpiemu::study
