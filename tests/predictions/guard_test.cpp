// After a model has changed on purpose, "scripts/predictions write" writes tests/data/predictions.csv again.
#include "tests/support/programs.hpp"

namespace mpiemu::tests {
namespace {

using testing::ContainsRegex;

const std::string check = "'" + source_path("scripts/predictions") + "' check --build '" + build_path("") + "' ";

// In parts, each of which keeps to a test's time limit under the sanitizers.
constexpr int shards = 4;
class Predictions : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Shard, Predictions, testing::Range(1, shards + 1));

TEST_P(Predictions, AreThoseThatWereWrittenDown) {
  const Outcome outcome = run_command(check + "--shard " + std::to_string(GetParam()) + " " + std::to_string(shards));
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

class Guard : public testing::Test {
 protected:
  // Checks a few cases against the stored file as this script of sed leaves it.
  Outcome check_after(const std::string& edit) const {
    output_of("sed -E '" + edit + "' '" + source_path("tests/data/predictions.csv") + "' >" + folder.path("p.csv"));
    return run_command(check + "--only 'bgq -np 2 --ppn 1 workloads' --file " + folder.path("p.csv"));
  }

  TemporaryFolder folder;
};

TEST_F(Guard, ListsEachValueThatDiffers) {
  const Outcome outcome = check_after(R"(/ halo /s/,0,[0-9]+,/,3,7,/; / ring /s/[0-9a-f]+$/other/)");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, AllOf(ContainsRegex("halo 1048576 2: status 0 was 3; predicted_ps [0-9]+ was 7\n"),
                                 ContainsRegex("ring 1048576 2: [^\n]*functions [0-9a-f]+ was other\n")));
}

TEST_F(Guard, ListsTheCasesThatCameAndWent) {
  const Outcome outcome = check_after("s/ halo / aura /");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("halo 1048576 2: not in the file"),
                                 HasSubstr("aura 1048576 2: in the file, but no longer a case")));
}

TEST_F(Guard, DoesNotPassOnNothing) {
  EXPECT_THAT(complaint_of(check + "--only nonsense"), HasSubstr("no case is chosen"));
  EXPECT_THAT(complaint_of(check + "--file " + folder.write("empty.csv", "")), HasSubstr("does not start with"));
}

}  // namespace
}  // namespace mpiemu::tests
