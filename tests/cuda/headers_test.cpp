#include <gtest/gtest.h>

#include <vector>

#include "cuda/nccl.h"

// The values are those of CUDA 12.0's and NCCL 2.18's own headers.
namespace {

using Values = std::vector<unsigned>;

TEST(CudaHeader, ExtentsThatAreLeftOutAreOne) {
  const dim3 none, line = 4, plane{4, 2};
  EXPECT_EQ((Values{none.x, line.x, line.y, plane.y, plane.z}), (Values{1, 4, 1, 2, 1}));
}

TEST(NcclHeader, VersionCodesGrewADigitAfter28) {
  EXPECT_EQ(NCCL_VERSION(2, 8, 3), 2803);
  EXPECT_EQ(NCCL_VERSION(2, 9, 3), 20903);
}

TEST(NcclHeader, ListsEndWhereTheLibrarysDo) {
  EXPECT_EQ((Values{ncclRemoteError, ncclInProgress, ncclNumOps, ncclNumTypes}), (Values{6, 7, 5, 10}));
}

}  // namespace
