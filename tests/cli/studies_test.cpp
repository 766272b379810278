#include <nlohmann/json.hpp>

#include "tests/support/programs.hpp"

namespace mpiemu::tests {
namespace {

using Json = nlohmann::json;
using testing::ContainsRegex;

class Commands : public testing::Test {
 protected:
  TemporaryFolder folder;
  const std::string there = "cd " + folder.path() + " && ";
};

TEST_F(Commands, PlatformsShowsTheKeysThatOnlyAModelKnows) {
  EXPECT_THAT(output_of("mpiemu platforms"), AllOf(HasSubstr("bgq"), HasSubstr("openmpi-sm")));
  EXPECT_THAT(output_of("mpiemu platforms bgq"), ContainsRegex("protocols.pamid.eager_limit +4097"));
}

TEST_F(Commands, ExplainNamesTheRouteTheProtocolAndTheLimit) {
  EXPECT_THAT(
      output_of("mpiemu explain --platform bgq --from 0 --to 100 --bytes 8192"),
      AllOf(HasSubstr("(0,0,1,0,0) D+"), HasSubstr("pamid rendezvous"), HasSubstr("eager_limit, which is 4097")));
}

TEST_F(Commands, ExplainNamesANearPathAndTheDomain) {
  const std::string explain = "mpiemu explain --set node.numa_domains=2 --set paths.same_numa.latency=9ns --bytes 8 ";
  EXPECT_THAT(output_of(explain + "--from 8 --to 9"),
              AllOf(HasSubstr("same_numa"), HasSubstr("socket 0, domain 1, core 9")));
  EXPECT_EQ(Json::parse(output_of(explain + "--from 7 --to 8 --json -"))["path"], "same_socket");
}

TEST_F(Commands, EverySpellingOfCpusPerRankFillsANodeSooner) {
  for (const char* launcher : {"mpiemu run --cpus-per-rank 8", "mpirun -cpus-per-proc 8", "mpirun --map-by numa:PE=8",
                               "smpirun --map-by ppr:4:node:pe=8"}) {
    const std::string command = launcher + std::string(" -np 9 --compute none --json -") + program("workloads");
    EXPECT_EQ(Json::parse(output_of(command + "pingpong 8 1"))["nodes"], 3) << launcher;
  }
  EXPECT_THAT(complaint_of("mpirun -np 1 --map-by core:pe=0" + program("workloads")), HasSubstr("--map-by"));
}

TEST_F(Commands, SelectGivesTheChoiceAndItsFallback) {
  const Json choice = Json::parse(
      output_of("mpiemu select --selector openmpi-4.1 --collective allgather -np 6 --count 4 --type-size 8 --json -"));
  EXPECT_EQ(choice["algorithm"], "recursive_doubling");
  EXPECT_EQ(choice["algorithm_id"], 3);
  EXPECT_EQ(choice["effective_id"], 2);
  EXPECT_THAT(choice["reason"].get<std::string>(), HasSubstr("3 to 31 ranks"));
  EXPECT_THAT(complaint_of("mpiemu select --collective allgatherv -np 3 --counts 1,2"),
              HasSubstr("2 counts for 3 ranks"));
}

TEST_F(Commands, CompareGivesEachCandidatesLossAgainstTheBest) {
  // Without overheads, a ring of 8 takes 14 latencies where recursive doubling takes 3.
  const Json rows = Json::parse(output_of(
      "mpiemu compare --algorithm allreduce=ring --algorithm allreduce=3 -np 8 --sizes 32 --json - --platform '" +
      source_path("tests/workloads/cluster.xml") + "'"))["rows"];
  EXPECT_NEAR(rows[0]["loss"], 14.0 / 3 - 1, 0.02);
  EXPECT_EQ(rows[1]["loss"], 0);
  EXPECT_EQ(rows[1]["choice"], "recursive_doubling");
}

TEST_F(Commands, CompareListsWhatChangedSinceABaseline) {
  const std::string compare = there + "mpiemu compare --selectors mpich,openmpi-4.1 -np 40 ";
  const std::string app = program("workloads") + "allreduce 4096 2";
  output_of(compare + "--save-baseline base.json" + app);
  output_of(compare + "--baseline base.json" + app);
  const std::string slower = compare + "--set network.latency=0.5us --baseline base.json ";
  EXPECT_THAT(complaint_of(slower + app),
              AllOf(HasSubstr("2 changes"), ContainsRegex("workloads, 40 ranks, mpich: .* was .*\\+")));
  output_of(slower + "--tolerance 50%" + app);
  folder.write("base.json", "[]");
  EXPECT_THAT(complaint_of(slower + app), HasSubstr("not a baseline"));
}

TEST_F(Commands, TuneWritesRulesThatAreNoSlowerThanTheDefault) {
  EXPECT_THAT(output_of(there + "mpiemu tune -np 64 --collective allreduce --sizes 64,64KiB -o my.rules"),
              HasSubstr("Predicted gain"));
  const Json rows = Json::parse(output_of(
      there +
      "mpiemu compare --selectors my.rules,openmpi-4.1 -np 64 --collective allreduce --sizes 64,64KiB --json -"))
      ["rows"];
  EXPECT_EQ(rows[0]["loss"], 0);
  EXPECT_EQ(rows[2]["loss"], 0);
  EXPECT_GT(rows[3]["loss"], 1);
}

}  // namespace
}  // namespace mpiemu::tests
