#include "trace/otf2/collective_sizes.hpp"

#include <gtest/gtest.h>

namespace mpiemu::trace {
namespace {

using enum Collective;

TEST(ScorePsTotals, GiveTheSameSizeInPlace) {
  for (const int p : {4, 5, 12}) {
    for (const Bytes n : {8, 4096, 1'000'000}) {
      for (const Bytes own : {0, 1}) {
        for (const Collective each : {allreduce, allgather, allgatherv, alltoall, reduce_scatter})
          EXPECT_EQ(derive_block(each, {(p - own) * n, (p - own) * n}, p, 0).size,
                    p == 5 && own == 1 && n == 1'000'000 ? 4 * n / 5 : n)
              << p;
        EXPECT_EQ(derive_block(reduce, {(1 - own) * n, (p - own) * n}, p, 0).size, n);
        EXPECT_EQ(derive_block(scatter, {(p - own) * n, (1 - own) * n}, p, 0).size, n);
        for (const int me : {0, 1, p - 1})
          EXPECT_EQ(derive_block(scan, {(p - me - own) * n, (me + 1 - own) * n}, p, me).size, n);
      }
    }
  }
}

TEST(ScorePsTotals, AreMarkedWhereTheyFitBoth) {
  EXPECT_TRUE(derive_block(allreduce, {4'000'000, 4'000'000}, 5, 0).is_guess);
  EXPECT_FALSE(derive_block(allreduce, {4096, 4096}, 4, 0).is_guess);
}

}  // namespace
}  // namespace mpiemu::trace
