#include "tests/smpi/runs.hpp"

namespace mpiemu::tests {
namespace {

using SourcesForSmpi = SmpiUser;

TEST_F(SourcesForSmpi, StateTheirWorkInFlopsOrSeconds) {
  const std::string job = "-np 1" + two_hosts("speed='2Gf'>") + built("stated.c") + "flops=1e9 seconds=1 benched=1";
  result_of(job);
  EXPECT_THAT(printed, testing::ContainsRegex("at 0.500.*at 1.500.*at 2.500"));
  result_of("--cfg=smpi/host-speed:8Gf " + job);
  EXPECT_THAT(printed, testing::ContainsRegex("at 0.500.*at 4.500.*at 5.500"));
  EXPECT_NEAR(seconds_of("-np 1 --set node.core_speed=4 " + folder.path("program") + " flops=1e9"), 0.25, 1e-9);
  EXPECT_THAT(complaint_of("smpirun " + job + " flops=-1"), HasSubstr("cannot execute -1 flops"));
}

TEST_F(SourcesForSmpi, ShareMemoryAsFibersAndAsProcesses) {
  const std::string stated = built("stated.c");
  for (const std::string isolation : {"fiber", "process"}) {
    const Json result = result_of("-np 4 --isolation " + isolation + two_hosts() + stated + "share share-partly");
    EXPECT_NEAR(result["predicted_seconds"], (1e6 + (40 << 20)) / 1e6, 0.01);
    EXPECT_THAT(result["notes"].dump(), HasSubstr("shared allocations hold no data"));
  }
}

// Host a is twice as fast as b.
TEST_F(SourcesForSmpi, MakeOnlySomeTurnsOfASampledLoop) {
  const std::string job = "--cfg=smpi/host-speed:1Gf" + two_hosts("speed='2Gf'>") + built("stated.c");
  for (const auto& [how, turns] : {std::pair{"local", 12}, {"global", 6}, {"until-precise", 4}}) {
    const Json result = result_of(job + "sample-" + how);
    EXPECT_THAT(printed, HasSubstr(fmt::format("at 100.001: {}\n", turns)));
    EXPECT_THAT(result["notes"].dump(), HasSubstr("with compute off, the code of sampled loops takes no time"));
    EXPECT_NEAR(result["compute_seconds"], 75, 1e-6) << how;
  }
}

TEST_F(SourcesForSmpi, LogAsUnderSmpi) {
  EXPECT_THAT(run_command("smpirun --compute none" + two_hosts() + built("stated.c") + "sleep=2 log").err,
              HasSubstr("[a:0:(1) 2.000000] [stated/INFO] on a\n"));
}

TEST_F(SourcesForSmpi, FindNoneOfThatUnderMpicc) {
  const std::string source = folder.write("plain.c", "#include <mpi.h>\n");
  EXPECT_THAT(output_of("mpicc -E -dM " + source), AllOf(Not(HasSubstr("SMPI_")), Not(HasSubstr("_SYS_TIME_H"))));
  EXPECT_THAT(output_of("smpicc -E -dM " + source), AllOf(HasSubstr("SMPI_SHARED_MALLOC"), HasSubstr("_SYS_TIME_H")));
  EXPECT_THAT(output_of("mpicc -show"), Not(HasSubstr("smpi")));
}

TEST_F(SourcesForSmpi, MayLeaveOneCollectiveToASelector) {
  const auto algorithms = [&](const std::string& options) {
    return result_of("-np 16 --ppn 1 " + options + program("timed_patterns") + "100000")["algorithms"];
  };
  const Json own = algorithms(""), mpich = algorithms("--selector mpich"),
             mixed = algorithms("--cfg=smpi/alltoall:mpich");
  ASSERT_EQ(own[0]["collective"], "alltoall");
  EXPECT_NE(own[0], mpich[0]);
  EXPECT_EQ(mixed[0], mpich[0]);
  EXPECT_NE(own.back(), mpich.back());
  EXPECT_EQ(mixed.back(), own.back());
}

}  // namespace
}  // namespace mpiemu::tests
