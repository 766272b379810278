#include "tests/released/release.hpp"

namespace mpiemu::tests {
namespace {

using testing::ContainsRegex;

TEST_P(Release, ProtocolPluginBuildsAndCompresses) {
  output_of(there + "mpiemu plugin -o zip.so plugins/compressing.cpp");
  const std::string options = "--plugin zip.so --platform plugins/compressing.json ";
  const Json explained = json_of("explain", options + "--to 32 --bytes 1MiB");
  EXPECT_EQ(explained.at("protocol"), "zip compressed");
  // A quarter of the data crosses at 1 Gb/s, and each side codes it in 100 ns a KiB. The rest is microseconds.
  EXPECT_NEAR(explained.at("predicted_seconds"), 262144 * 8 / 1e9 + 2 * 1024 * 100e-9, 50e-6);
  EXPECT_THAT(output_of(there + "mpirun -np 4 -ppn 1 " + options + program("workloads") + "halo 100000 2 2>&1"),
              AllOf(HasSubstr(" ok\n"), HasSubstr("zip compressed"), HasSubstr("zip plain")));
}

TEST_P(Release, AlgorithmPluginBuildsAndIsSelected) {
  output_of(there + "mpiemu plugin -o shout.so plugins/shout.cpp");
  const std::string options = "--plugin shout.so --selector shouting ";
  EXPECT_THAT(
      output_of(there + "mpirun -np 9 " + options + program("collectives") + "allreduce 1 2>&1"),
      AllOf(HasSubstr("ok\n"), ContainsRegex("allreduce +shout"), ContainsRegex("allreduce +recursive_doubling")));
  EXPECT_EQ(json_of("run", "-np 5 " + options + program("one_collective") + "allreduce 2 0").at("messages"), 5 * 4);
}

}  // namespace
}  // namespace mpiemu::tests
