#include <fmt/core.h>

#include "tests/support/programs.hpp"

namespace mpiemu::tests {
namespace {

struct Suite {
  const char* name;
  int ranks;
  const char* benchmark;
};

TEST(Loops, ThatRanInsideMpiemuValidateAgainstTheSamePlatform) {
  const TemporaryFolder folder;
  for (const auto& [name, ranks, benchmark] : std::vector<Suite>{{"bw", 2, "stream"},
                                                                 {"mbw_mr", 4, "stream"},
                                                                 {"reduce_scatter_block", 4, "reduce_scatter_block"},
                                                                 {"iallreduce", 4, "iallreduce"},
                                                                 {"put", 2, "put_latency"},
                                                                 {"get_bw", 2, "get_bw"},
                                                                 {"Uniband", 4, "stream"},
                                                                 {"Biband", 4, "two_way_stream"},
                                                                 {"Bcast", 4, "bcast"}}) {
    for (const auto& [platform, ppn] : {std::pair("cluster", ranks / 2), {"orfeo-thin", ranks}}) {
      EXPECT_THAT(output_of(fmt::format("mpirun --compute none --platform {0} -np {1} --ppn {2}{3}{4} >{5} && "
                                        "mpiemu validate --platform {0} --max-p90 2 --as np={1},ppn={2} {5}",
                                        platform, ranks, ppn, program("suite_loops"), name, folder.path("out"))),
                  testing::ContainsRegex(fmt::format("\n{} +4 ", benchmark)));
    }
  }
}

}  // namespace
}  // namespace mpiemu::tests
