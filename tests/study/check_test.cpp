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

TEST(Plugins, ThatReplaceAnAlgorithmKeepItsNumberAndTheOthers) {
  const std::string select = "mpiemu select -np 8 --collective allreduce --count 100000 --type-size 8" + plugin;
  EXPECT_THAT(output_of(select), HasSubstr("rabenseifner (6)"));
  EXPECT_THAT(output_of(select + "--algorithm allreduce=4"), HasSubstr("ring (4)"));
}

}  // namespace
}  // namespace mpiemu::study
