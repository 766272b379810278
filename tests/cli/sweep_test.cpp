#include <nlohmann/json.hpp>

#include "tests/support/programs.hpp"

namespace mpiemu::tests {
namespace {

using Json = nlohmann::json;
using testing::ContainsRegex;

class Sweeps : public testing::Test {
 protected:
  TemporaryFolder folder;
  const std::string there = "cd " + folder.path() + " && ";
  const std::string sweep = there + "mpiemu sweep ";
  // It notes each of its runs, and then is the program.
  const std::string counted = " sh -c 'echo run >>runs; exec \"$0\" \"$@\"'" + program("workloads") + "pingpong 0 1";
};

TEST_F(Sweeps, RunEveryCombination) {
  folder.write("plain.json", "{}");
  const std::string csv = output_of(sweep +
                                    "-np 2 --platform plain.json --compute none --vary network.latency=1us,3us --vary "
                                    "network.bandwidth=4MB/s,1MB/s --csv -" +
                                    program("workloads") + "pingpong 4 1");
  // Two trips over two links, and three messages of 4 bytes: the program's reduction follows the reply.
  EXPECT_THAT(csv, AllOf(HasSubstr("network.latency,network.bandwidth,predicted_seconds"),
                         HasSubstr("\n1us,4MB/s,7e-06,"), HasSubstr("\n3us,1MB/s,2.4e-05,")));
  EXPECT_EQ(output_of(there + "ls -A"), "plain.json\n");
}

TEST_F(Sweeps, MeasureComputeOnceAndReuseIt) {
  const Json points = Json::parse(output_of(
      sweep + "-np 2 --set node.page_fault=0 --vary network.latency=1us,2us --vary node.core_speed=1,4 --json -" +
      program("behaviour") + "compute"))["points"];
  EXPECT_EQ(points[0]["predicted_seconds"], points[2]["predicted_seconds"]);
  EXPECT_NEAR(points[0]["compute_seconds"].get<double>() / points[1]["compute_seconds"].get<double>(), 4, 1e-6);
}

TEST_F(Sweeps, SavedComputeMakesAPollingRunRepeatable) {
  const std::string app = program("workloads") + "polling 64 50";
  output_of(there + "mpirun -np 4 --save-compute times" + app);
  const std::string again = there + "mpirun -np 4 --platform bgq --compute times" + app + " 2>&1";
  EXPECT_EQ(output_of(again), output_of(again));
  EXPECT_THAT(output_of(again), HasSubstr("compute reused"));
  EXPECT_THAT(complaint_of(there + "mpirun -np 3 --compute times" + app), HasSubstr("4 ranks, and this run has 3"));
}

TEST_F(Sweeps, MarkAFailedPointAndGoOn) {
  const Outcome outcome =
      run_command(sweep + "--platform openmpi-sm --vary np=200,2 --csv out.csv" + program("workloads") + "halo 8 1");
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(folder.read("out.csv"), AllOf(ContainsRegex("\n200,,,,.*200"), ContainsRegex("\n2,[0-9]")));
  EXPECT_THAT(complaint_of(sweep + "-np 2 --vary network.latancy=1us,2us" + program("workloads")),
              HasSubstr("did you mean 'latency'"));
}

TEST_F(Sweeps, GoOnFromWhatShardsOrAnEarlierTryHaveDone) {
  const std::string study = "-np 2 --compute none --vary PAMID_EAGER=1,2,3,4,5 --platform bgq ";
  output_of(sweep + study + "--shard 2/2" + counted);
  EXPECT_EQ(folder.read("runs"), "run\nrun\n");
  EXPECT_THAT(output_of(sweep + study + counted), testing::MatchesRegex("PAMID_EAGER[^\n]*\n( +[1-5] [^\n]*\n){5}"));
  EXPECT_EQ(folder.read("runs"), "run\nrun\nrun\nrun\nrun\n");
}

TEST_F(Sweeps, TakeAStudyFileUnderTheCommandLine) {
  const Json points = Json::parse(output_of(
      sweep + "--json - -np 4 " +
      folder.write(
          "study.json",
          R"({"version": 1, "program": [")" + build_path("examples/ring") +
              R"("], "options": ["-np", 9, "--ppn", 1], "vary": {"selector": ["mpich", "openmpi-5"]}})")))["points"];
  EXPECT_EQ(points[1]["selector"], "openmpi-5");
  EXPECT_EQ(points[1]["nodes"], 4);
  EXPECT_THAT(output_of(sweep + folder.write("STUDY.JSON", folder.read("study.json")) + " --csv -"),
              HasSubstr("selector,predicted_seconds"));
  EXPECT_THAT(complaint_of(sweep + folder.write("bad.json", R"({"vray": {}})")),
              AllOf(HasSubstr("bad.json"), HasSubstr("did you mean 'vary'")));
}

TEST_F(Sweeps, OfTheExamplesRun) {
  for (const std::string name : {"network", "eager_limit", "strong_scaling"}) {
    EXPECT_THAT(output_of(sweep + "--study '" + source_path("examples/studies/" + name + ".json") + "' '" +
                          build_path(name == "network" ? "examples/sample_sort'" : "examples/heat'")),
                HasSubstr("1.000"));
  }
}

TEST_F(Sweeps, KeepAUsersTextAsTextInCsv) {
  EXPECT_THAT(output_of(sweep + "-np 1 --vary 'GREETING==1+1,a\"b' --csv -" + program("behaviour") + "variable"),
              AllOf(HasSubstr("\n'=1+1,"), HasSubstr("\n\"a\"\"b\",")));
}

}  // namespace
}  // namespace mpiemu::tests
