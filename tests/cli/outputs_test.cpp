#include <nlohmann/json.hpp>

#include "tests/support/programs.hpp"

namespace mpiemu::tests {
namespace {

using Json = nlohmann::json;

class Outputs : public testing::TestWithParam<std::string> {
 protected:
  void expect_old_files_only() const {
    EXPECT_EQ(output_of(there + "ls -A"), "r.json\nt.csv\nt.json\n");
    EXPECT_EQ(folder.read("t.csv") + folder.read("t.json"), "old\nold\n");
  }

  TemporaryFolder folder;
  const std::string there = "cd " + folder.path() + " && ";
  const std::string with_old_files = there + "for f in r.json t.csv t.json; do echo old >$f; done; ";
  const std::string run = "mpiemu run -q --compute none -np 2 --isolation " + GetParam() + ' ';
  const std::string all_outputs = "--json r.json --traffic t.csv --timeline t.json --record trace --report page.html";
  const std::string ring = program("workloads") + "ring 8 1";
};

INSTANTIATE_TEST_SUITE_P(Each, Outputs, testing::Values("fiber", "process"),
                         [](const auto& each) { return each.param; });

TEST_P(Outputs, StayAsTheyWereAfterASignal) {
  for (const std::string signal : {"INT", "TERM", "HUP"}) {
    const Outcome outcome = run_command(with_old_files + "timeout -s " + signal + " 0.7 " + run + all_outputs +
                                        program("workloads") + "allreduce 8 100000000");
    EXPECT_THAT(outcome.err, HasSubstr("interrupted after")) << signal;
    expect_old_files_only();
    EXPECT_EQ(folder.read("r.json"), "old\n");
  }
}

TEST_P(Outputs, StayAsTheyWereAfterACrashOrADeadlock) {
  for (const char* ending : {"crash", "killed", "cycle"}) {
    complaint_of(with_old_files + run + all_outputs + program("behaviour") + ending);
    expect_old_files_only();
  }
  EXPECT_EQ(Json::parse(folder.read("r.json"))["completed"], false);
}

TEST_P(Outputs, HaveNoTimeForAProgramThatFails) {
  for (const std::string& failing : {program("behaviour") + "exit", " sh -c '\"$0\" \"$@\"; exit 3'" + ring}) {
    const Outcome outcome =
        run_command(there + "mpirun -np 2 --json r.json --report page.html --isolation " + GetParam() + failing);
    EXPECT_NE(outcome.status, 0);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("no prediction"), Not(HasSubstr("predicted time"))));
    EXPECT_TRUE(Json::parse(folder.read("r.json"))["predicted_seconds"].is_null());
    EXPECT_EQ(output_of(there + "ls"), "r.json\n");
  }
}

TEST_P(Outputs, OfTheProgramThatCannotBeWrittenAreAnError) {
  EXPECT_THAT(complaint_of(run + ring + " >/dev/full"), HasSubstr("output"));
}

TEST_P(Outputs, KeepTheirMode) {
  EXPECT_EQ(output_of(with_old_files + "chmod 600 r.json; chmod 664 t.json; " + run + all_outputs + ring +
                      " >/dev/null; stat -c %a r.json t.json"),
            "600\n664\n");
  EXPECT_TRUE(Json::parse(folder.read("t.json")).contains("traceEvents"));
}

TEST_P(Outputs, HaveEveryCallInTheTimeline) {
  EXPECT_EQ(output_of(there + run + "--timeline t.json" + program("workloads") +
                      "allreduce 8 500 >/dev/null; grep -c MPI_Allreduce t.json"),
            "1000\n");
}

TEST_P(Outputs, AreNotOutlivedByAChild) {
  output_of(there + run + "sh -c 'sleep 600 >/dev/null 2>&1 & echo $! >>children; exec \"$0\" \"$@\"'" + ring);
  EXPECT_EQ(output_of(there + "for child in $(cat children); do test -e /proc/$child && echo alive; done; true"), "");
}

TEST(Inputs, AreNeverOverwritten) {
  const TemporaryFolder folder;
  const std::string there = "cd " + folder.path() + " && ";
  const std::string app = program("sensitive");
  folder.write("in.json", "{}");
  folder.write("mine.json", R"({"extends": "in.json"})");
  for (const std::string& command : std::vector<std::string>{
           "run -np 2 --json in.json" + app + "in.json", "run -np 2 --traffic ./in.json" + app + "--input=in.json",
           "run -np 2 --timeline in.json" + app + "<in.json", "run -np 2 --json in.json --platform mine.json" + app,
           "sweep -np 2 --vary platform=bgq,in.json --csv in.json" + app,
           "sweep -np 2 --vary N=in --json in.json" + app + "{N}.json",
           "compare -np 2 --json in.json" + app + "in.json", "tune -np 4 --platform mine.json -o in.json",
           "explain --bytes 8 --platform in.json --json in.json", "platforms mine.json --json in.json",
           "fit --time 1s -np 1 -o in.json" + app + "in.json"}) {
    EXPECT_THAT(complaint_of(there + "mpiemu " + command), HasSubstr("will not overwrite")) << command;
  }
  EXPECT_EQ(folder.read("in.json"), "{}");
}

TEST(Inputs, PastALimitAreRefusedInLittleMemory) {
  const std::string run = "ulimit -v 1500000; mpiemu run -np 2 ";
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer needs more address space";
#endif
  EXPECT_THAT(complaint_of(run + "--nodes 4194304" + program("sensitive")), HasSubstr("links, which is the limit"));
  EXPECT_THAT(complaint_of(run + "--compute /dev/zero" + program("sensitive")),
              HasSubstr("not written by --save-compute"));
}

TEST(ProgressBars, GoOnlyToATerminal) {
  const std::string sweep = "mpiemu sweep -j1 -np2 --compute none --vary ppn=1,2" + program("sensitive");
  const TemporaryFolder folder;
  const std::string there = "cd " + folder.path() + " && ";
  EXPECT_EQ(run_command(there + sweep).err, "");
  EXPECT_THAT(output_of(there + "script -qec \"" + sweep + "\" /dev/null"), HasSubstr("sweeping [#"));
}

TEST(Recording, WorksInAFolderWithAColon) {
  const TemporaryFolder folder;
  output_of("cd " + folder.path() + " && mkdir 12:30 && cd 12:30 && mpicc.mpich '" + source_path("examples/ring.c") +
            "' -o ring && HOME=" + folder.path() +
            " mpiemu record -o trace -- mpirun.mpich -np 2 ./ring && mpiemu replay trace");
  EXPECT_EQ(output_of("cd " + folder.path() + " && ls -A . 12:30"), ".:\n12:30\n\n12:30:\nring\ntrace\n");
}

}  // namespace
}  // namespace mpiemu::tests
