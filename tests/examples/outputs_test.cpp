// After a deliberate change, "scripts/example-outputs write" writes the files of examples/expected again.
#include "tests/support/programs.hpp"

namespace mpiemu::tests {
namespace {

class Outputs : public testing::Test {
 protected:
  static std::string script(const std::string& action) {
    return "'" + source_path("scripts/example-outputs") + "' " + action + " --build '" + build_path("") + "'";
  }

  TemporaryFolder folder;
  const std::string own_examples = " --examples " + folder.path();
};

TEST_F(Outputs, OfTheExamplesAreThoseExpected) {
  const Outcome outcome = run_command(script("check"));
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

TEST_F(Outputs, ThatChangeShowAsADiffUntilTheyAreWrittenAgain) {
  folder.write("expected/ring.txt",
               "$ mpiemu run -q -np 4 --compute none build/examples/ring\nThe token went round 4 ranks in no time.\n");
  const Outcome outcome = run_command(script("check") + own_examples);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, testing::ContainsRegex("\n-The token [^\n]* no time.\n\\+The token [^\n]* us, and holds 6"));
  output_of(script("write") + own_examples);
  EXPECT_EQ(output_of(script("check") + own_examples), "0 of 1 files differ.\n");
}

TEST_F(Outputs, AreNeededForEveryExampleAndNeverComeFromAFailure) {
  folder.write("new.c", "");
  EXPECT_THAT(complaint_of(script("check") + own_examples), HasSubstr("new.txt must give its example's commands"));
  folder.write("expected/new.txt", "$ mpiemu run -np 1 build/examples/pingpong\n");
  EXPECT_THAT(complaint_of(script("write") + own_examples), HasSubstr("needs two ranks"));
}

}  // namespace
}  // namespace mpiemu::tests
