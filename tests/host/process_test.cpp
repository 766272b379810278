#include "tests/support/programs.hpp"

namespace mpiemu::tests {
namespace {

using testing::ContainsRegex;

class Hosted : public testing::TestWithParam<std::string> {
 protected:
  static Outcome scene(const std::string& name, int ranks, const std::string& options = "-q") {
    return run_command("mpirun --isolation " + GetParam() + " -np " + std::to_string(ranks) + " " + options +
                           program("behaviour") + name,
                       "42\n");
  }
};

INSTANTIATE_TEST_SUITE_P(As, Hosted, testing::Values("fiber", "process"));

TEST(Ranks, KeepTheirStateToThemselves) {
  EXPECT_EQ(output_of("mpirun -np 5" + program("private_state") + "-a -b VALUE"), "ok\n");
}

TEST(Ranks, HaveTheirOwnCopyOfTheProgramsLibraries) {
  const TemporaryFolder folder;
  const std::string sources = "'" + source_path("tests/programs/with_library") + "'";
  EXPECT_EQ(
      output_of("cd " + folder.path() + " && cc -shared -fPIC " + sources + "/counter.c -o libcounter.so && mpicc " +
                sources + "/main.c -L. -lcounter -Wl,-rpath,$PWD -o main && mpirun -np 4 ./main"),
      "ok\n");
}

TEST_P(Hosted, RanksReadSimulatedClocksAndSleepInNoTime) {
  EXPECT_EQ(scene("clocks", 1, "--compute none").out, "1234.000 1234.000 1234 1234\n");
}

TEST_P(Hosted, ALoopOnTheClockPaysForEachReading) {
  // 10 ms at 25 ns each, after the first 64 that are free.
  EXPECT_EQ(scene("waiting", 1, "--compute none").out, "400062\n");
}

TEST_P(Hosted, ASendThatIsNotMatchedCanBeCancelled) { EXPECT_EQ(scene("cancel", 2).status, 0); }

TEST_P(Hosted, ASmallIsendCopiesItsDataAtOnce) { EXPECT_EQ(scene("reuse", 2).status, 0); }

TEST_P(Hosted, CtrlCTellsTheTimeReachedAndWhereTheRanksAre) {
  const TemporaryFolder folder;
  const std::string log = folder.write("log", "");
  // A shell's background jobs ignore the signal unless told otherwise.
  const Outcome outcome =
      run_command("env --default-signal=INT mpirun -np 4 --isolation " + GetParam() + program("behaviour") + "late 2>" +
                  log + " & until grep -q 'under way' " + log + "; do sleep 0.05; done; kill -INT $!; wait $!");
  EXPECT_EQ(outcome.status, 130);
  EXPECT_THAT(folder.read("log"), AllOf(ContainsRegex("interrupted after [0-9.]+ s of simulated time"),
                                        HasSubstr("ranks 1-3 in MPI_Recv: receiving from rank 0, tag 3")));
}

TEST_P(Hosted, ALongRunShowsProgressOnATerminal) {
  const TemporaryFolder folder;
  const std::string log = folder.write("log", "");
  // `script` gives it a terminal, and passes on the Ctrl-C that is typed once a line has shown.
  run_command("{ until grep -q simulated " + log +
              "; do sleep 0.1; done; printf '\\003'; } | timeout 60 script -qfc \"" + "exec mpirun -np 2 --isolation " +
              GetParam() + program("behaviour") + "forever\" " + log);
  EXPECT_THAT(folder.read("log"), ContainsRegex("s: .* simulated, [0-9]+ messages, 0 of 2 ranks finished"));
}

#ifndef __SANITIZE_ADDRESS__  // which replaces malloc, as folding does
TEST_P(Hosted, FoldingKeepsThePredictionAndWarns) {
  const std::string run = "mpirun -np 4 --compute none --isolation " + GetParam();
  const Outcome folded = run_command(run + " --fold-memory 1MiB" + program("workloads") + "ring 20000000 2");
  EXPECT_EQ(folded.out, output_of(run + program("workloads") + "ring 20000000 2"));
  EXPECT_THAT(folded.err, HasSubstr("numerical results are meaningless"));
  EXPECT_THAT(output_of(run + " --fold-memory 1MiB" + program("workloads") + "halo 100000 2"), HasSubstr(" ok"));
}

TEST_P(Hosted, FoldedAllocationsShareTheirPages) {
  EXPECT_EQ(scene("overlap", 2).out, "apart\napart\n");
  EXPECT_EQ(scene("overlap", 2, "--fold-memory 1MiB").out, "shared\nshared\n");
}
#endif

TEST_P(Hosted, RanksPrintWholeLines) {
  EXPECT_THAT(scene("pieces", 3).out, testing::MatchesRegex("(rank [0-2] says hello\n){3}"));
}

TEST_P(Hosted, RanksLeaveStandardInputToRankZero) {
  EXPECT_THAT(scene("input", 2).out, AllOf(HasSubstr("rank 0 read 42"), HasSubstr("rank 1 read -1")));
}

TEST_P(Hosted, RanksExitOneByOneWithTheirOwnHandlers) {
  const Outcome outcome = scene("exit", 2);
  EXPECT_EQ(outcome.status, 5);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("bye 0"), HasSubstr("bye 1")));
}

TEST_P(Hosted, ComputeIsMeasuredUnlessTurnedOff) {
  EXPECT_THAT(scene("compute", 1, "").err, ContainsRegex("compute [0-9.]+ m?s \\(100%\\)"));
  EXPECT_THAT(scene("compute", 1, "--compute none").err, HasSubstr("predicted time 0 s"));
}

TEST_P(Hosted, ComputeIsDividedByTheCoresSpeed) {
  // Twenty million dependent additions take between a millisecond and ten seconds on any computer.
  EXPECT_THAT(scene("compute", 1, "--set node.core_speed=10000").err, ContainsRegex("predicted time [0-9.]+ [un]s"));
}

TEST_P(Hosted, DeadlockPrintsTheCycleWithLikeRanksGrouped) {
  const Outcome outcome = scene("cycle", 100);
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.err,
              AllOf(HasSubstr("wait cycle: rank 0 -> rank 1"),
                    HasSubstr("ranks 0-98 in MPI_Recv: receiving from its own rank +1, tag 7, on MPI_COMM_WORLD")));
}

TEST_P(Hosted, DeadlockNamesWhoIsMissingFromACollective) {
  EXPECT_THAT(scene("absent", 4).err,
              HasSubstr("in MPI_Barrier: a collective on MPI_COMM_WORLD, which rank 2 has not called"));
}

TEST_P(Hosted, DeadlockNoEagerExposesAProgramThatReliesOnBuffering) {
  EXPECT_EQ(scene("buffering", 2).status, 0);
  EXPECT_THAT(scene("buffering", 2, "--no-eager").err, AllOf(HasSubstr("deadlock"), HasSubstr("MPI_Send")));
}

TEST_P(Hosted, BatchesAndReductionsOfAnySizeCross) { EXPECT_EQ(scene("much", 2).status, 0); }

TEST_P(Hosted, AReductionMayNotCommunicate) {
  const Outcome outcome = scene("reduction", 2);
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("a user-defined operation may make only local MPI calls"));
}

TEST(Processes, MayCloseTheirDescriptors) {
  output_of("mpirun --isolation process -np 2" + program("behaviour") + "close");
}

TEST(Processes, ThatExitInAReductionGiveTheirStatus) {
  const Outcome outcome = run_command("mpirun --isolation process -np 2" + program("behaviour") + "leave");
  EXPECT_EQ(outcome.status, 5);
  EXPECT_THAT(outcome.err, HasSubstr("in MPI_Allreduce: its process ended with status 5"));
}

TEST_P(Hosted, AnUncaughtExceptionEndsTheRankWhereItWasThrown) {
  const Outcome outcome = scene("throw", 2);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("rank 1"), HasSubstr("Aborted")));
  EXPECT_THAT(outcome.out, Not(HasSubstr("unwound")));
}

TEST_P(Hosted, ARankThatIsKilledEndsTheRun) {
  const Outcome outcome = scene("killed", 3);
  EXPECT_EQ(outcome.status, 128 + 9);
  EXPECT_THAT(outcome.err, HasSubstr("killed by signal 9"));
}

TEST_P(Hosted, FailuresNameTheRankAndTheCauseAndLoseNoOutput) {
  const std::map<std::string, std::string> causes = {{"abort", "MPI_Abort"}, {"crash", "Segmentation fault"},
                                                     {"overflow", "stack"},  {"argument", "MPI_Send"},
                                                     {"thread", "thread"},   {"fork", "fork"}};
  for (const auto& [name, cause] : causes) {
    if (GetParam() == "process" && (name == "thread" || name == "fork")) continue;
    const Outcome outcome = scene(name, 3);
    EXPECT_NE(outcome.status, 0) << name;
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("rank 1"), HasSubstr(cause)));
    EXPECT_THAT(outcome.out, HasSubstr("so far so good")) << name;
  }
  EXPECT_EQ(scene("abort", 3).status, 3);
  EXPECT_THAT(scene("truncate", 2).err, AllOf(HasSubstr("rank 1 in MPI_Recv"), HasSubstr("trunc")));
}

}  // namespace
}  // namespace mpiemu::tests
