#include "compute/noise.hpp"

#include <gtest/gtest.h>

#include <random>

#include "compute/page_faults.hpp"

namespace mpiemu::compute {
namespace {

constexpr double microsecond = 1e6;

Burst burst_of(double microseconds) { return {.host_picoseconds = microseconds * microsecond, .from = 1, .to = 2}; }

class Interrupted : public testing::Test {
 protected:
  double filter(int rank, double microseconds) {
    return interruptions_->filter(burst_of(microseconds), ranks_[rank]) / microsecond;
  }
  void usual_round() {
    for (int rank = 0; rank < 1000; ++rank) filter(rank, 6);
  }

 private:
  std::unique_ptr<Interruptions> interruptions_ = std::make_unique<Interruptions>();
  std::vector<Interruptions::Allowance> ranks_{1000};
};

TEST_F(Interrupted, ATickInAShortBurstIsTakenOut) {
  usual_round();
  EXPECT_EQ(filter(7, 6 + 12), 6);
}

TEST_F(Interrupted, TenTimesTheWorkIsKept) {
  usual_round();
  EXPECT_EQ(filter(7, 60), 60);
}

TEST_F(Interrupted, ARankThatIsAlwaysSlowerLosesOnlyItsAllowance) {
  double kept = 0;
  for (int round = 0; round < 100; ++round) {
    usual_round();
    kept += filter(7, 18);
  }
  EXPECT_GE(kept, 100 * 18 - 25 - 0.05 * 100 * (18 + 6));
}

TEST_F(Interrupted, WhatComesFarMoreOftenThanTicksIsKept) {
  double kept = 0;
  for (int burst = 0; burst < 20'000; ++burst) {
    const double time = filter(burst % 997, burst % 20 == 0 ? 16 : 6);
    if (burst % 20 == 0) kept = time;
  }
  EXPECT_EQ(kept, 16);
}

TEST_F(Interrupted, AChangeOnAllRanksIsBelievedAfterTwoOfThem) {
  usual_round();
  filter(0, 18);
  filter(1, 18);
  EXPECT_EQ(filter(2, 18), 18);
}

// The mean, over the later rounds, of the slowest of 64 ranks.
double slowest_after_filtering(const std::function<double(int rank, int round)>& microseconds) {
  Jitter jitter;
  double sum = 0;
  for (int round = 0; round < 60; ++round) {
    double slowest = 0;
    for (int rank = 0; rank < 64; ++rank)
      slowest = std::max(slowest, jitter.filter(rank, burst_of(microseconds(rank, round)), true));
    if (round >= 20) sum += slowest / microsecond;
  }
  return sum / 40;
}

class Jittery : public testing::Test {
 protected:
  // One burst in twenty is slowed by a seventh.
  double noise() { return 0.97 + 0.06 * uniform() + (uniform() < 0.05 ? 0.15 : 0); }
  double uniform() { return std::uniform_real_distribution()(random_); }

 private:
  std::mt19937 random_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
};

TEST_F(Jittery, EqualWorkLosesItsNoise) {
  EXPECT_NEAR(slowest_after_filtering([&](int, int) { return 1000 * noise(); }), 1030, 30);
}

TEST_F(Jittery, ALastingImbalanceIsKept) {
  EXPECT_NEAR(slowest_after_filtering([&](int rank, int) { return (rank == 3 ? 1200 : 1000) * noise(); }), 1200, 20);
}

TEST_F(Jittery, OneThatGoesRoundTheRanksIsKept) {
  const auto work = [&](int rank, int round) { return (rank == round ? 2000 : 1000) * noise(); };
  EXPECT_NEAR(slowest_after_filtering(work), 2000, 40);
}

TEST_F(Jittery, ASmallOneDoesNotPassForNoiseWhereThereIsLittle) {
  const auto work = [&](int rank, int round) { return (rank == round ? 1100 : 1000) + 2 * uniform(); };
  EXPECT_NEAR(slowest_after_filtering(work), 1101, 2);
}

TEST_F(Jittery, WorkThatVariesAtRandomIsKept) {
  EXPECT_NEAR(slowest_after_filtering([&](int, int) { return 500 + 1000 * uniform(); }), 1500 - 1000.0 / 65, 10);
}

TEST_F(Jittery, ACycleOfLengthsKeepsEach) {
  const auto work = [&](int, int round) { return (round % 4 == 0 ? 1300 : 1000) * noise(); };
  EXPECT_NEAR(slowest_after_filtering(work), 1075 * 1.03, 33);
}

TEST(SlowSpells, ABurstGetsItsUsualTimeOnlyIfTheSlowdownExplainsIt) {
  Slowdowns slowdowns;
  EXPECT_EQ(slowdowns.undo(burst_of(1000), 2, 100 * microsecond), 1000 * microsecond);
  EXPECT_EQ(slowdowns.undo(burst_of(150), 2, 100 * microsecond), 100 * microsecond);
  // That one has shown how much this code suffers.
  EXPECT_NEAR(slowdowns.undo(burst_of(1500), 2, std::nullopt), 1000 * microsecond, 1);
}

TEST(SlowSpells, EachSiteSuffersToItsOwnDegree) {
  Slowdowns slowdowns;
  const auto undone = [&](Site site, double time) {
    return slowdowns.undo({.host_picoseconds = time, .to = site}, 1.7, 100);
  };
  for (int round = 0; round < 100; ++round) undone(1, 100);
  EXPECT_EQ(undone(2, 200), 100);
  EXPECT_NEAR(undone(1, 200), 200, 5) << "a loop that no spell has slowed did twice the work";
}

TEST(SlowSpells, AFewShortOnesDoNotMakeASiteImmuneForGood) {
  Slowdowns slowdowns;
  for (int round = 0; round < 8; ++round) slowdowns.undo(burst_of(100), 1.7, 100 * microsecond);
  for (int round = 0; round < 8; ++round) slowdowns.undo(burst_of(170), 1.7, 100 * microsecond);
  EXPECT_EQ(slowdowns.undo(burst_of(170), 1.7, 100 * microsecond), 100 * microsecond);
}

TEST(SlowSpells, OneInWhichTheRunBeganComesToLightWhenItEnds) {
  Spells spells;
  for (int look = 0; look < 90; ++look) spells.add_look(2, 2, 1);
  EXPECT_EQ(spells.unnoticed_slowdown(), 1);
  // It takes a tenth of the looks to be believed.
  for (int look = 0; look < 110; ++look) spells.add_look(1, 1, 1);
  EXPECT_EQ(spells.slowed_share(), 0);
  EXPECT_NEAR(spells.unnoticed_slowdown(), 1.5, 0.01);
}

TEST(Outliers, TheLongestOfEachRoundDelaysTheRunAsFarAsTheHostCanBeBlamed) {
  Outliers outliers;
  for (const auto& [round, time] : {std::pair(1, 1500), {1, 1800}, {2, 1700}, {3, 1050}, {4, 10'000}})
    outliers.add(burst_of(time), {round, 1}, 1000 * microsecond);
  EXPECT_DOUBLE_EQ(outliers.delay(5000 * microsecond), (800 + 700) * microsecond);
  EXPECT_DOUBLE_EQ(outliers.delay(1000 * microsecond), (800 + 700) * microsecond / 2);
  EXPECT_EQ(outliers.delay(0), 0);
}

TEST(OwnHeap, TemporariesThatAreGivenBackFaultAgain) {
  constexpr Bytes block = 1 << 20;
  const auto faults_in_a_step = [](int blocks, Bytes touched) {
    HeapModel heap;
    for (int step = 0; step < 4; ++step) {
      heap.take_faults();
      for (int each = 0; each < blocks; ++each) heap.allocated(block);
      for (int each = 0; each < blocks; ++each) heap.freed(block, touched);
    }
    return heap.take_faults();
  };
  EXPECT_EQ(faults_in_a_step(1, block), 0);
  EXPECT_EQ(faults_in_a_step(6, block), 6 * block / small_page);
  EXPECT_EQ(faults_in_a_step(6, block / 4), 6 * block / small_page / 4);
}

}  // namespace
}  // namespace mpiemu::compute
