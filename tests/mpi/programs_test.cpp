#include "tests/support/programs.hpp"

namespace mpiemu::tests {
namespace {

class OnPlatform : public testing::TestWithParam<std::string> {
 protected:
  const std::string launch = "mpirun -np 6 -ppn 3 --set nodes=2 --platform " + GetParam();
};

TEST_P(OnPlatform, PointToPointCallsDoAsTheStandardSays) {
  EXPECT_EQ(output_of(launch + program("point_to_point")), "ok\n");
}
TEST_P(OnPlatform, TypesGroupsAndTopologiesDoAsTheStandardSays) {
  EXPECT_EQ(output_of(launch + program("types_and_groups")), "ok\n");
}

TEST_P(OnPlatform, TheWorkloadsGetTheirDataAndRepeatExactly) {
  for (const std::string pattern : {"pingpong", "halo", "drift", "allreduce", "alltoall", "polling"}) {
    const std::string command = launch + " --compute none" + program("workloads") + pattern + " 70000 3 2>&1";
    const std::string output = output_of(command);
    EXPECT_THAT(output, HasSubstr(" ok\n"));
    EXPECT_EQ(output_of(command), output);
  }
}

INSTANTIATE_TEST_SUITE_P(Shipped, OnPlatform, testing::Values("cluster", "bgq", "pe", "openmpi-sm"));

TEST(Bisection, FindsEachLibrarysLargestSendThatDoesNotWait) {
  const auto largest = [](const std::string& options, const std::string& receiver = "polling") {
    return output_of("mpirun -np 2 --compute none --platform " + options + program("bisect") + receiver);
  };
  EXPECT_EQ(largest("bgq"), "4096\n");
  EXPECT_EQ(largest("bgq -ppn 1"), "4096\n");
  EXPECT_EQ(largest("pe"), "1048575\n");
  EXPECT_EQ(largest("pe -ppn 1"), "65535\n");
  EXPECT_EQ(largest("pamid-generic"), "2048\n");
  EXPECT_EQ(largest("openmpi-sm"), "4040\n");
  EXPECT_EQ(largest("openmpi-sm", "outside"), "256\n");
  EXPECT_EQ(largest("openmpi-sm --mca btl_vader_eager_limit 8192"), "8136\n");
}

}  // namespace
}  // namespace mpiemu::tests
