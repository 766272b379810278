#include "compute/sampling.hpp"

#include <gtest/gtest.h>

namespace mpiemu::compute {
namespace {

class Openings : public testing::Test {
 protected:
  // Of a burst between the same two calls.
  float recalled(double milliseconds, float glimpsed = Burst::unknown_opening) {
    Burst burst{.host_picoseconds = milliseconds * 1e9, .from = 1, .to = 2, .opening = glimpsed};
    sampling.recall_opening(0, 1, burst);
    return burst.opening;
  }

  Kinds kinds;
  Sampling sampling{kinds, 8, true};
};

TEST_F(Openings, OneThatWasGlimpsedHoldsOnlyForBurstsOfAboutThatLength) {
  recalled(2, 2.5);
  EXPECT_EQ(recalled(2.4), 2.5);
  EXPECT_EQ(recalled(40), Burst::unknown_opening);
  recalled(40, 30);
  EXPECT_EQ(recalled(43), 30);
  EXPECT_EQ(recalled(2), 2.5);
}

TEST(Glimpses, ALongBurstAmongManyShortOnesIsWorthNoneUnlessAnotherFollows) {
  const Glimpses glimpses(2);
  Glimpses::AtCall call;
  glimpses.add(call, 1e9, 1e9);
  EXPECT_TRUE(glimpses.is_worth_one(call));
  for (int turn = 0; turn < 1000; ++turn) glimpses.is_worth_one(call);
  glimpses.add(call, 1e9, 1e9);
  EXPECT_FALSE(glimpses.is_worth_one(call));
  glimpses.add(call, 1e9, 1e9);
  EXPECT_TRUE(glimpses.is_worth_one(call));
}

TEST_F(Openings, NoneIsRecalledWhereItHasChanged) {
  recalled(2, 2.5);
  recalled(2, 0);
  EXPECT_EQ(recalled(2), Burst::unknown_opening);
}

}  // namespace
}  // namespace mpiemu::compute
