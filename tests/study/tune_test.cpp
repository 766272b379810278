#include "study/tune/tune.hpp"

#include <cmath>
#include <random>

#include "selectors/rules/file.hpp"
#include "tests/support/programs.hpp"

namespace mpiemu::study {
namespace {

using namespace tests;
using enum Collective;

std::string rules_for(const sim::Job& job, const Grid& grid, const std::string& version = "4.1") {
  return tune(job, grid, selectors::OpenMpiVersion::named(version), [](std::size_t, std::size_t) {}).rules_file;
}

TEST(Tune, WritesOnlyWhatItsVersionOfOpenMpiReads) {
  const Grid grid{{{allgather}, {bcast}, {scatter}}, {12}, {64, 4096, 1 << 20}};
  for (const char* version : {"1.10", "3.1", "4.1"}) {
    selectors::RulesReading reading{selectors::OpenMpiVersion::named(version), true};
    const selectors::RuleTable table = selectors::parse_rules(rules_for({}, grid, version), "tuned", reading);
    EXPECT_THAT(reading.notes, testing::IsEmpty()) << version;
    EXPECT_FALSE(table.of(scatter).empty()) << version;
  }
  EXPECT_THAT(rules_for({}, grid, "5"), HasSubstr("sparbit"));
  EXPECT_THAT(complaint_of("mpiemu tune -np 4 --openmpi 3.1 --collective scan -o -"),
              HasSubstr("cannot choose for scan"));
}

TEST(Tune, SlowsNoCallBetweenItsGridsPoints) {
  const TemporaryFolder folder;
  sim::Job plain{.machine = {.platform = "archer2", .ranks_per_node = 16}}, tuned = plain;
  tuned.selector = folder.write("rules", rules_for(plain, {{{allreduce}, {bcast}}, {8, 48}, {8, 128, 2048, 32768}}));
  plain.selector = "openmpi-4.1";
  std::mt19937 draw(3);  // NOLINT(cert-msc51-cpp)
  int gains = 0;
  for (int round = 0; round < 600; ++round) {
    plain.machine.ranks = tuned.machine.ranks = std::uniform_int_distribution(8, 48)(draw);
    const Bytes type_size = Bytes{1} << draw() % 5;
    const auto size = static_cast<Bytes>(std::exp2(std::uniform_real_distribution(3.0, 15.0)(draw)));
    const CollectiveCase call{.function = {std::array{allreduce, bcast, allgatherv}[round % 3]},
                              .count = std::max<Bytes>(size / type_size, 1),
                              .type_size = type_size};
    const double ratio = to_seconds(time_collective(tuned, call)) / to_seconds(time_collective(plain, call));
    EXPECT_LT(ratio, 1.1) << call.function.name() << " of " << call.count << " x " << type_size << " on "
                          << plain.machine.ranks;
    gains += ratio < 0.9 ? 1 : 0;
  }
  EXPECT_GT(gains, 30);
}

TEST(Tune, LeavesHanItsCollectivesWhereTurningItOffWouldSlowACall) {
  const std::string command =
      "mpiemu tune --openmpi 5 --platform orfeo-thin --ppn 4 -np 3,14 --sizes 16,128KiB -o - --collective bcast";
  EXPECT_THAT(complaint_of(command), HasSubstr("han keeps its collectives"));
  EXPECT_THAT(output_of(command + ",alltoall"),
              AllOf(HasSubstr("alltoall"), Not(HasSubstr("bcast")), Not(HasSubstr("han_priority"))));
  EXPECT_THAT(output_of(command + " --mca coll_han_priority 0"),
              AllOf(HasSubstr("bcast"), HasSubstr("han_priority 0")));
}

TEST(Tune, GivesFewElementsNoAlgorithmThatWouldFallBack) {
  const TemporaryFolder folder;
  sim::Job job{.machine = {.platform = "archer2", .ranks = 256}};
  job.selector = folder.write("rules", rules_for(job, {{{allreduce}}, {256}, {256, 1024, 4096}}));
  EXPECT_NE(choose_algorithm(job, {.function = {allreduce}, .count = 128, .type_size = 8}).text(), "basic_linear");
}

TEST(Tune, TakesAPluginsAlgorithmAndLeavesOpenMpiItsOwnChoiceThere) {
  const TemporaryFolder folder;
  const std::string there = "cd " + folder.path() + " && mpiemu ";
  const std::string options = " -np 8 --collective allreduce --plugin" + program("allreduces.so");
  output_of(there + "tune --sizes 64 -o rules" + options);
  EXPECT_THAT(folder.read("rules"), HasSubstr("64 0 0 0 # mpiemu runs at_once"));
  EXPECT_THAT(output_of(there + "select --count 64 --selector ./rules" + options), HasSubstr(": at_once"));
  folder.write("rules", "1 2 1 0 1 0 doubling 0 0");
  EXPECT_THAT(output_of(there + "select --count 64 --selector ./rules" + options), HasSubstr(": doubling"));
  EXPECT_THAT(complaint_of(there + "select --count 64 --selector ./rules -np 8 --collective allreduce"),
              HasSubstr("needs --plugin"));
}

}  // namespace
}  // namespace mpiemu::study
