// Whole programs. The host's speed is unknown, so each expectation is a closed form, an order, or a wide ratio.
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/statistics.hpp"
#include "tests/support/programs.hpp"

namespace mpiemu::tests {
namespace {

using Json = nlohmann::json;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::Gt;

class Computing : public testing::Test {
 protected:
  std::vector<double> figures(const std::string& arguments) const {
    std::istringstream text(output_of(run + "-q " + arguments));
    return {std::istream_iterator<double>(text), {}};
  }
  Json result(const std::string& arguments) const { return Json::parse(output_of(run + "--json - " + arguments)); }

  TemporaryFolder folder;
  const std::string there = "cd " + folder.path() + " && ";
  const std::string run = there + "mpiemu run ";
  const std::string working = program("working");
};

class Memory : public Computing {
 protected:
  // In GB/s, on a socket so slow that the cores' own time hardly counts.
  double rate(int ranks, const std::string& kernel, const std::string& options = "") const {
    return figures("-np " + std::to_string(ranks) + " --set node.memory_bandwidth=0.2GB/s " + options +
                   program("kernels") + kernel)
        .at(0);
  }
};

TEST_F(Memory, KernelsThatStreamShareTheSocketsBandwidth) {
  for (const std::string kernel : {"triad", "stencil", "copy"})
    EXPECT_NEAR(rate(8, kernel + " 24000000 8"), 0.2, 0.05) << kernel;
}

TEST_F(Memory, TrafficIsCountedInLinesAndNotInPages) { EXPECT_NEAR(rate(4, "sparse 96000000 4"), 0.2, 0.05); }

TEST_F(Memory, BurstsThatLookAlikeFromOutsideAreToldApart) {
  for (const std::string kernel : {"odd_ranks", "alternating"})
    EXPECT_NEAR(rate(8, kernel + " 24000000 12"), 0.2, 0.06) << kernel;
}

// Samples of the two may take some sweeps to come, and until then a note calls the traffic a guess.
TEST_F(Memory, BurstsOfTwoLengthsBetweenTheSameCallsEachKeepTheirOwn) {
  EXPECT_NEAR(rate(4, "long_and_short 48000000 192", "--set node.l3_cache=0"), 0.2, 0.03);
}

// On a disturbed host a longer burst can pass for a slowed one, so it takes the middle of three runs.
TEST_F(Memory, TrafficFollowsWorkThatGrowsOrComesNowAndThen) {
  for (const std::string kernel : {"growing", "now_and_then"}) {
    std::vector<double> rates(3);
    std::ranges::generate(rates, [&] { return rate(4, kernel + " 24000000 60", "--set node.l3_cache=0"); });
    EXPECT_NEAR(median(rates), 0.2, 0.07) << kernel;
  }
}

TEST_F(Memory, EveryRankOfAPipelineHasItsTraffic) {
  EXPECT_NEAR(rate(3, "wavefront 24000000 20", "--set node.l3_cache=0"), 0.2, 0.04);
}

TEST_F(Memory, ALoopThatTheSamplerSlowsKeepsItsTraffic) { EXPECT_NEAR(rate(4, "transpose 26000000 8"), 0.2, 0.06); }

TEST_F(Memory, EachDomainHasItsShare) {
  const std::string divided = "--set node.numa_domains=4 ";
  EXPECT_NEAR(rate(4, "triad 24000000 4", divided), 0.05, 0.0125);
  EXPECT_NEAR(rate(4, "triad 24000000 4", divided + "--map-by numa"), 0.2, 0.05);
}

TEST_F(Memory, ACoreDrawsNoMoreThanItsOwnBandwidth) {
  EXPECT_NEAR(rate(2, "triad 96000000 4", "--set node.core_memory_bandwidth=0.01GB/s"), 0.02, 0.005);
}

TEST_F(Memory, TrafficFollowsTheSimulatedCachesAndNotTheHosts) {
  EXPECT_NEAR(rate(4, "triad 480000 200", "--set node.l2_cache=128KiB --set node.l3_cache=0"), 0.2, 0.05);
  EXPECT_GT(rate(4, "triad 48000000 4", "--set node.l3_cache=1GiB"), 2);
}

TEST_F(Memory, WorkInRegistersIsUnaffected) { EXPECT_GT(rate(8, "registers 24000000 4"), 2); }

TEST_F(Memory, ThreadsShareItToo) {
  output_of(there + "mpicc -O2 -fopenmp '" + source_path("tests/programs/kernels.c") + "' -o threads");
  EXPECT_THAT(figures("-np 2 --cpus-per-rank 4 --set node.memory_bandwidth=0.2GB/s ./threads triad 192000000 6"),
              ElementsAre(DoubleNear(0.2, 0.08)));
}

TEST_F(Memory, SavedComputeMeetsAnotherMachinesContention) {
  const std::string kernel = program("kernels") + "triad 24000000 4";
  figures("-np 8 --save-compute times" + kernel);
  EXPECT_THAT(figures("-np 8 --compute times --set node.memory_bandwidth=0.2GB/s" + kernel),
              ElementsAre(DoubleNear(0.2, 0.05)));
}

TEST_F(Computing, ARankThatOnceWorksTenTimesAsLongIsKept) {
  EXPECT_THAT(figures("-np 8" + working + "imbalance"), ElementsAre(Gt(4)));
}

TEST_F(Computing, ABusyLoopOnTheSameCoreTakesNoWorkAway) {
  const std::string timed = "mpiemu run -np 1 --json -" + working + "imbalance";
  const auto compute_of = [](const std::string& command) {
    return Json::parse(output_of(command)).at("compute_seconds").get<double>();
  };
  const std::string pinned = "taskset -pc \"$(cut -d' ' -f39 /proc/self/stat)\" $$ >/dev/null; ";
  const double beside = compute_of(pinned + "while :; do :; done & nice " + timed + "; kill $!");
  EXPECT_NEAR(beside / compute_of(timed), 1, 0.5);
}

TEST_F(Computing, PackingAndLocalReductionsTakeTheNodesRates) {
  EXPECT_THAT(figures("-np 1 --compute none --set node.pack_rate=1GB/s --set node.copy_rate=2GB/s "
                      "--set node.reduce_rate=4GB/s --set mpi.work.step=0.5us" +
                      working + "local_calls"),
              ElementsAre(8.5e-6, 4.5e-6, 8.5e-6, 2.5e-6));
}

TEST_F(Computing, AChildProcessTakesTime) { EXPECT_THAT(figures("-np 1" + working + "child"), ElementsAre(Gt(0.003))); }

TEST_F(Computing, NoRankTidiesUpTheBlocksThatOthersFreed) {
  EXPECT_THAT(figures("-np 1024" + working + "small_blocks"), ElementsAre(testing::Lt(100e-6)));
}

TEST_F(Computing, SleepingPastTheLimitIsRefused) {
  EXPECT_THAT(complaint_of(run + "-np 1" + working + "long_sleeps"), HasSubstr("limit of 106 days"));
}

class AsEither : public Computing, public testing::WithParamInterface<std::string> {
 protected:
  const std::string hosted = " --isolation " + GetParam() + working;
};
INSTANTIATE_TEST_SUITE_P(Hosted, AsEither, testing::Values("fiber", "process"));

TEST_P(AsEither, AUsersOperationTakesWhatItsCodeDoes) {
  EXPECT_THAT(figures("-np 2" + hosted + "callbacks"), ElementsAre(DoubleNear(1.5, 1.2), DoubleNear(1.5, 1.2)));
}

TEST_P(AsEither, TheSimulatorsOwnWorkIsNoCompute) {
  const std::string pingpong = "-np 2" + hosted + "pingpong";
  const double best = std::min({figures(pingpong).at(0), figures(pingpong).at(0), figures(pingpong).at(0)});
  EXPECT_LT(best, 1.3 * figures("--compute none " + pingpong).at(0));
}

TEST_P(AsEither, NoRankSeesAStoreBeforeTheComputeThatLedToIt) {
  for (const std::string way : {"get_chain", "shared_chain", "file_chain"})
    EXPECT_THAT(figures("-np 3" + hosted + way), ElementsAre(Gt(0.8))) << way;
}

TEST_P(AsEither, ReadingWhatAComputingRankLeavesAloneDoesNotWaitForIt) {
  EXPECT_THAT(figures("-np 2" + hosted + "passive_target"), ElementsAre(testing::Lt(0.1)));
}

TEST_F(Computing, ALoopThatOnlyWaitsEndsWhenItsMessageComes) {
  // Its two thousand million polls could not all be made within the test's time.
  EXPECT_THAT(figures("-np 2 --compute none" + working + "waiting_loop"), ElementsAre(DoubleNear(100, 1e-6)));
}

TEST_F(Computing, ALoopThatCountsItsTurnsKeepsThemAll) {
  for (const std::string loop : {"counting_loop", "counting_in_memory"}) {
    EXPECT_THAT(figures("-np 2 --compute none" + working + loop + " 3000000"), ElementsAre(DoubleNear(0.15, 1e-9)))
        << loop;
  }
}

TEST_F(Computing, OneThatCountsTooFarIsRefusedUnlessPollsAreExact) {
  const std::string loop = "-np 2 --compute none" + working + "counting_loop 20000020";
  EXPECT_THAT(complaint_of(run + loop), HasSubstr("--exact-polls"));
  EXPECT_THAT(figures("--exact-polls " + loop), ElementsAre(DoubleNear(1.000001, 1e-9)));
}

TEST_F(Computing, TheResultSeparatesItsStagesAndRegions) {
  const Json json = result("-np 2 --compute none" + working + "regions");
  EXPECT_EQ(json.at("startup_seconds"), 7.0);
  EXPECT_EQ(json.at("main_seconds"), 3 * (1 + 3) + 4.0);
  EXPECT_EQ(json.at("shutdown_seconds"), 9.0);
  EXPECT_EQ(json.at("regions"), Json::parse(R"([{"level": 1, "seconds": 9.0, "entries": 3},
                                                {"level": 5, "seconds": 4.0, "entries": 1}])"));
}

TEST_F(Computing, ModulesLoadedAfterInitBelongToStartUp) {
  folder.write("late.c", R"(#include <dlfcn.h>
#include <mpi.h>
#include <unistd.h>
int main(void) {
  MPI_Init(0, 0);
  usleep(100000);
  dlopen("libm.so.6", RTLD_NOW);
  MPI_Barrier(MPI_COMM_WORLD);
  usleep(200000);
  dlopen("libm.so.6", RTLD_NOW);
  return MPI_Finalize();
})");
  output_of(there + "mpicc late.c -o late");
  const Json json = result("-np 2 ./late");
  EXPECT_NEAR(json.at("startup_seconds"), 0.1, 0.04);
  EXPECT_NEAR(json.at("main_seconds"), 0.2, 0.05);
}

TEST_F(Computing, SavedComputeKeepsWhatAnInterpreterDidBeforeItLoadedMpi) {
  folder.write("late.py", R"(import ctypes
sum(range(3000000))
mpi = ctypes.CDLL("libmpich.so.12")
mpi.MPI_Init(None, None)
import json
mpi.MPI_Finalize()
)");
  const double first = result("-np 2 --save-compute c.txt /usr/bin/python3 late.py").at("startup_seconds");
  EXPECT_GT(first, 0.01);
  EXPECT_NEAR(result("-np 2 --compute c.txt /usr/bin/python3 late.py").at("startup_seconds"), first, 0.2 * first);
}

TEST_F(Computing, AnInterpreterThatWasTimedInTranslationGetsANote) {
  folder.write("once.py", R"(import ctypes
mpi = ctypes.CDLL("libmpich.so.12")
mpi.MPI_Init(None, None)
for turn in range(8):
    for step in range(20000 << turn): pass
    mpi.MPI_Barrier(0x44000000)
mpi.MPI_Finalize()
)");
  const auto notes = [&](const std::string& options) {
    return result("-np 2 " + options + " /usr/bin/python3 once.py").at("notes").dump();
  };
  EXPECT_THAT(notes(""), HasSubstr("timed in translation"));
  EXPECT_THAT(notes("--no-sampling"), Not(HasSubstr("timed in translation")));
}

TEST_F(Computing, BriefBurstsOnManyRanksGetANote) {
  const auto notes = [&](const std::string& ranks, const std::string& steps) {
    return result("-np " + ranks + working + "steps " + steps).at("notes").dump();
  };
  EXPECT_THAT(notes("64", "5000"), HasSubstr("bursts under 100 us"));
  EXPECT_THAT(notes("64", "200000"), Not(HasSubstr("bursts under 100 us")));
  EXPECT_THAT(notes("4", "5000"), Not(HasSubstr("bursts under 100 us")));
}

TEST_F(Computing, RepeatedRunsGiveARangeAndTheProgramsOutputOnce) {
  const Outcome outcome = run_command(run + "-np 2 --repeat 3 --json out.json" + working + "work");
  EXPECT_EQ(outcome.out, "worked\n");
  EXPECT_THAT(outcome.err, HasSubstr("over 3 runs"));
  const Json json = Json::parse(folder.read("out.json"));
  EXPECT_LT(json.at("predicted_seconds_range")[0], json.at("predicted_seconds"));
  EXPECT_GT(json.at("predicted_seconds_range")[1], json.at("predicted_seconds"));
  EXPECT_THAT(complaint_of(run + "-np 2 --repeat 3 --compute none" + working + "work"), HasSubstr("measure compute"));
}

TEST_F(Computing, TheSummarySaysWhichInputsAreGuesses) {
  folder.write("mine.json", R"({"extends": "cluster", "calibrated": ["cores", "memory"]})");
  const std::string job = "-np 1 --platform mine.json";
  EXPECT_EQ(result(job + working + "work").at("calibrated"), Json::array({"cores", "memory"}));
  EXPECT_EQ(result(job + " --set node.memory_bandwidth=1TB/s" + working + "work").at("guessed"),
            Json::array({"memory"}));
}

TEST_F(Computing, ACoreRateScalesComputeAndASpeedScalesThat) {
  const std::string job = "-np 1 --set node.page_fault=0 ";
  figures(job + "--save-compute times" + working + "work");
  const auto compute_with = [&](const std::string& options) {
    return result(job + "--compute times " + options + working + "work").at("compute_seconds").get<double>();
  };
  const double slow = compute_with("--set node.core_rate=1e5");
  EXPECT_NEAR(slow / compute_with("--set node.core_rate=4e5"), 4, 1e-3);
  EXPECT_NEAR(slow / compute_with("--set node.core_rate=1e5 --set node.core_speed=2"), 2, 1e-3);
}

TEST_F(Computing, AFitFindsTheSpeedThatGivesTheTimeMeasured) {
  output_of(there + "mpiemu fit --time 0.5s -np 1 -o fitted.json" + working + "work 10");
  const Json json = result("-np 4 --platform fitted.json" + working + "work 20");
  EXPECT_NEAR(json.at("predicted_seconds"), 1.5, 1.1);
  EXPECT_THAT(json.at("calibrated").dump(), HasSubstr("cores"));
  EXPECT_THAT(complaint_of(there + "mpiemu fit --time 1s -np 2" + working + "regions"), HasSubstr("no speed"));
}

TEST_F(Computing, SavedComputeIsRefusedWhenWhatItCameFromHasChanged) {
  folder.write("work.txt", "1");
  output_of(there + "touch -d yesterday work.txt");
  figures("-np 1 --save-compute times" + working + "work 1");
  const std::string reuse = run + "-np 1 --compute times ";
  output_of(reuse + "-x PAMID_EAGER=1 --platform bgq" + working + "work 1");
  EXPECT_THAT(complaint_of(reuse + working + "work 2"), HasSubstr("arguments"));
  EXPECT_THAT(complaint_of(reuse + program("kernels") + "work 1"), HasSubstr("the program has changed"));
  EXPECT_THAT(complaint_of("export WORK=2; " + reuse + working + "work 1"), HasSubstr("the variable WORK"));
  folder.write("work.txt", "2");
  EXPECT_THAT(complaint_of(reuse + working + "work 1"), HasSubstr("the file work.txt"));
}

TEST_F(Computing, SavedComputeKnowsFortransInputAndAFileThatWasMissing) {
  folder.write("reads.f90",
               "use mpi\ncall MPI_Init(i)\nopen(10, file='in.txt')\nread(10, *) i\ncall MPI_Finalize(i)\nend\n");
  folder.write("in.txt", "1\n");
  output_of(there + "mpifort reads.f90 -o reads && touch -d yesterday in.txt");
  figures("-np 1 --save-compute fortran ./reads");
  figures("-np 1 --save-compute plain" + working + "work");
  folder.write("in.txt", "2\n");
  folder.write("work.txt", "2\n");
  EXPECT_THAT(complaint_of(run + "-np 1 --compute fortran ./reads"), HasSubstr("the file in.txt"));
  EXPECT_THAT(complaint_of(run + "-np 1 --compute plain" + working + "work"), HasSubstr("the file work.txt"));
}

TEST_F(Computing, SavedComputeKnowsTheProgramsOwnLibraries) {
  folder.write("work.c", "int work(void) { return STEPS; }\n");
  folder.write(
      "main.c",
      "#include <mpi.h>\nint work(void);\nint main(void) { MPI_Init(0, 0); work(); return MPI_Finalize(); }\n");
  const std::string build = there + "mpicc -shared -fPIC work.c -o libwork.so -DSTEPS=";
  output_of(build + "1 && mpicc main.c ./libwork.so -o main && touch -d yesterday libwork.so");
  figures("-np 2 --save-compute times ./main");
  EXPECT_THAT(output_of(there + "cat times"), testing::Not(HasSubstr("libmpi")));
  output_of(build + "2");
  EXPECT_THAT(complaint_of(run + "-np 2 --compute times ./main"), HasSubstr("the file libwork.so"));
}

TEST_F(Computing, ReusedComputeKeepsTheWorkBetweenPolls) {
  const std::string sweep = there + "mpiemu sweep -np 2 --ppn 1 --json - --vary network.bandwidth=";
  for (const std::string order : {"1Gbps,400Gbps", "400Gbps,1Gbps"}) {
    const Json points = Json::parse(output_of(sweep + order + working + "overlap")).at("points");
    EXPECT_NEAR(points[0].at("compute_seconds").get<double>() / points[1].at("compute_seconds").get<double>(), 1, 0.25);
  }
}

TEST_F(Computing, ASweepMeasuresAgainForAVariableOrForThreads) {
  output_of(there + "mpicc -O2 -fopenmp '" + source_path("tests/programs/kernels.c") + "' -o threads");
  const std::string sweep = there + "mpiemu sweep --json - -np 2 ";
  const Json points = Json::parse(output_of(sweep + "--vary WORK=1,20" + working + "work")).at("points");
  EXPECT_GT(points[1].at("predicted_seconds").get<double>() / points[0].at("predicted_seconds").get<double>(), 5);
  output_of(sweep + "--state kept --vary cpus-per-rank=1,2 --vary network.latency=1us,2us ./threads triad 24000 1");
  EXPECT_EQ(output_of(there + "ls kept/compute/*.txt | wc -l"), "2\n");
}

}  // namespace
}  // namespace mpiemu::tests
