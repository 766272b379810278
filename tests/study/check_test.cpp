#include <fmt/core.h>

#include "study/check/result.hpp"
#include "tests/support/programs.hpp"

namespace mpiemu::study {
namespace {

using namespace tests;

const std::string plugin = " --plugin" + program("allreduces.so");

TEST(ResultCheck, PassesEveryShippedAlgorithm) {
  for (const std::string_view name : collective_names) {
    for (const colls::Algorithm* algorithm : colls::algorithms_of(collective_named(name))) {
      if (algorithm->name == "in_place") continue;
      for (const int ranks : algorithm->name == "two_proc" ? std::vector{2} : std::vector{2, 7, 12, 16}) {
        const sim::Job job{.machine = {.platform = "bgq", .ranks = ranks, .ranks_per_node = 4},
                           .algorithms = {fmt::format("{}={},segsize=400", name, algorithm->name)}};
        for (const Bytes bytes : {4, 2468})
          EXPECT_EQ(find_wrong_result(job, CollectiveCase::of_size({algorithm->collective}, bytes)), std::nullopt)
              << algorithm->name;
      }
    }
  }
}

TEST(ResultCheck, NamesTheStepThatIsWrongAndRanksOnlyTheOthers) {
  const std::string compare =
      " mpiemu compare -np 8 --sizes 8 --algorithm allreduce=doubling --algorithm allreduce=3" + plugin;
  EXPECT_THAT(output_of(compare), HasSubstr("allreduce=doubling"));
  for (const auto& [mistake, cause] : std::vector<std::pair<std::string, std::string>>{
           {"short",
            "after step 5 of rank 0 (combine), the last to write there, byte 0 of rank 0's result holds byte 0 of the "
            "data of ranks 0 to 1"},
           {"twice", "step 10 of rank 1 (combine) counts the data of rank 0 twice"},
           {"lost", "step 2 of rank 0 (receive from rank 1) waits for a message that is never sent"},
           {"in_place", "allreduce of 8 bytes on 8 ranks in place is wrong"},
           {"early", "the buffer of step 3 of rank 0 (send to rank 1) changes before"}}) {
    const Outcome outcome = run_command(fmt::format("MISTAKE={}{}", mistake, compare));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_THAT(outcome.out, AllOf(HasSubstr("allreduce=3"), Not(HasSubstr("allreduce=doubling"))));
  }
}

TEST(ResultCheck, GuardsTuningAndProgramsToo) {
  EXPECT_THAT(complaint_of("MISTAKE=short mpiemu tune -np 8 --collective allreduce -o -" + plugin),
              HasSubstr("step 5 of rank 0"));
  EXPECT_THAT(complaint_of("MISTAKE=short mpiemu compare -np 8 --algorithm allreduce=doubling" + plugin +
                           program("one_collective") + "allreduce 1 0"),
              HasSubstr("step 5 of rank 0"));
}

TEST(ResultCheck, LetsNoRankLeaveABarrierEarly) {
  const std::string compare = " mpiemu compare -np 4 --algorithm barrier=reporting" + plugin;
  EXPECT_THAT(output_of(compare), HasSubstr("reporting"));
  EXPECT_THAT(complaint_of("MISTAKE=open" + compare),
              HasSubstr("rank 1 leaves after step 1, and cannot know that rank 0 has arrived"));
}

TEST(ResultCheck, FollowsTheCallsThatAProgramMakes) {
  const TemporaryFolder folder;
  const std::string source = folder.write("pairs.c", R"(#include <mpi.h>
    int main(int argc, char** argv) {
      int rank, in[7] = {0}, out[7];
      MPI_Comm pair;
      MPI_Init(&argc, &argv);
      MPI_Comm_rank(MPI_COMM_WORLD, &rank);
      MPI_Comm_split(MPI_COMM_WORLD, rank / 2, 0, &pair);
      MPI_Allreduce(in, out, 7, MPI_INT, MPI_SUM, pair);
      return MPI_Finalize();
    })");
  output_of("mpicc -o " + source + ".out " + source);
  const std::string compare = " mpiemu compare -np 8 --algorithm allreduce=doubling" + plugin + source + ".out";
  EXPECT_THAT(output_of(compare), HasSubstr("doubling"));
  for (const std::string mistake : {"MISTAKE=pair", "MISTAKE=odd"})
    EXPECT_THAT(complaint_of(mistake + compare), HasSubstr("allreduce of 28 bytes on 2 ranks is wrong"));
}

TEST(Plugins, ThatReplaceAnAlgorithmKeepItsNumberAndTheOthers) {
  const std::string select = "mpiemu select -np 8 --collective allreduce --count 100000 --type-size 8" + plugin;
  EXPECT_THAT(output_of(select), HasSubstr("rabenseifner (6)"));
  EXPECT_THAT(output_of(select + "--algorithm allreduce=4"), HasSubstr("ring (4)"));
}

}  // namespace
}  // namespace mpiemu::study
