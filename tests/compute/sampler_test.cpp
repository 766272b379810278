#include "compute/sampler/sampler.hpp"

#include <gtest/gtest.h>
#include <immintrin.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <cfenv>
#include <csetjmp>
#include <csignal>
#include <map>
#include <numeric>
#include <regex>
#include <thread>

#include "base/plugins.hpp"

namespace mpiemu::compute {
namespace {

constexpr double mebibyte = 1 << 20;

Sampler& sampler() {
  static Sampler& only = *MPIEMU_LOAD("libmpiemu-sampler.so", mpiemu_sampler)();
  return only;
}

// All that the code moved.
ByDistance sampled(const std::function<void()>& code) {
  Stopwatch stopwatch;
  sampler().begin_turn({.memory = true, .is_new = true});
  const bool has_started = sampler().start(stopwatch);
  code();
  ByDistance traffic;
  for (const Phase& phase : sampler().stop().phases) traffic.add(phase.traffic);
  EXPECT_TRUE(has_started);
  return traffic;
}

std::string of_many_kinds() {
  std::map<std::string, long double> sums;
  for (int i = 0; i < 3000; ++i) {
    try {
      if (i % 97 == 0) throw std::runtime_error("thrown");
      sums[std::regex_replace(std::to_string(i * i), std::regex("[0-7]"), "")] += std::pow(i, 0.3L) + std::sin(i);
    } catch (const std::exception& error) {
      sums[error.what()] += 1;
    }
  }
  std::string text;
  for (const auto& [key, sum] : sums) text += key + '=' + std::to_string(sum);
  return text;
}

TEST(Translation, LeavesTheResultsOfLibrariesExceptionsAndFloatingPointAsTheyAre) {
  std::string translated;
  EXPECT_GT(sampled([&] { translated = of_many_kinds(); }).all(), 0);
  EXPECT_EQ(translated, of_many_kinds());
}

volatile std::sig_atomic_t signals = 0;

TEST(Translation, LeavesSignalsJumpsRoundingErrnoAndChildrenAsTheyAre) {
  signals = 0;
  std::signal(SIGUSR1, [](int) { signals = signals + 1; });
  int error = 0, rounding = 0, status = 0;
  volatile int jumps = 0;
  sampled([&] {
    std::jmp_buf place;
    std::ignore = setjmp(place);  // NOLINT(cert-err52-cpp)
    jumps = jumps + 1;
    if (jumps < 5) std::longjmp(place, 1);  // NOLINT(cert-err52-cpp)
    std::fesetround(FE_UPWARD);
    close(-1);
    for (int turn = 0; turn < 100; ++turn) std::raise(SIGUSR1);
    error = errno;
    rounding = std::fegetround();
    std::fesetround(FE_TONEAREST);
    if (fork() == 0) _exit(7);
    wait(&status);
  });
  EXPECT_EQ(std::tuple(+jumps, +signals, error, rounding, WEXITSTATUS(status)),
            std::tuple(5, 100, EBADF, FE_UPWARD, 7));
}

TEST(Translation, NeedsNoRoomOnTheProgramsStack) {
  static std::array<char, 1 << 16> memory{};
  constexpr std::size_t small = 1024;
  ucontext_t outer{}, inner{};
  getcontext(&inner);
  inner.uc_stack = {.ss_sp = &memory[memory.size() - small], .ss_size = small};
  inner.uc_link = &outer;
  makecontext(&inner, [] { signals = -1; }, 0);
  sampled([&] { swapcontext(&outer, &inner); });
  EXPECT_EQ(+signals, -1);
  EXPECT_EQ(std::count(memory.begin(), memory.end() - small, 0), memory.size() - small);
}

class Sweeping : public testing::Test {
 protected:
  static constexpr long size = 1 << 19;  // 4 MiB
  std::vector<double> a = std::vector<double>(size), b = a, c = a, d = a;
};

TEST_F(Sweeping, ATriadMovesWhatStreamCountsUnlessTheCacheHoldsIt) {
  const ByDistance traffic = sampled([x = a.data(), y = b.data(), z = c.data()] {
    for (long at = 0; at < 4 * size; ++at) x[at % size] = y[at % size] + 3 * z[at % size];
  });
  EXPECT_NEAR(traffic.beyond(8 * mebibyte) / mebibyte, 4 * 12, 3);
  EXPECT_EQ(traffic.beyond(16 * mebibyte), 0);
}

TEST_F(Sweeping, StoresInManyStreamsFetchTheirLinesToo) {
  const ByDistance traffic = sampled([w = a.data(), x = b.data(), y = c.data(), z = d.data()] {
    for (long at = 0; at < size; ++at) w[at] = x[at] = y[at] = z[at] = 1;
  });
  EXPECT_NEAR(traffic.beyond(mebibyte) / mebibyte, 2 * 16, 2);
}

TEST_F(Sweeping, WorkAfterTheStartOfAThreadIsFollowed) {
  const ByDistance traffic = sampled([x = a.data(), y = b.data(), z = c.data()] {
    std::thread([] {}).join();
    sampler().go_on();
    for (long at = 0; at < 4 * size; ++at) x[at % size] = y[at % size] + 3 * z[at % size];
  });
  EXPECT_NEAR(traffic.beyond(8 * mebibyte) / mebibyte, 4 * 12, 4);
}

TEST_F(Sweeping, WhatComesBeforeAForkDoesNotStandForTheWorkAfterIt) {
  const ByDistance traffic = sampled([x = a.data(), y = b.data(), z = c.data()] {
    if (fork() == 0) _exit(0);
    wait(nullptr);
    for (long at = 0; at < 64 * size; ++at) x[at % size] = y[at % size] + 3 * z[at % size];
  });
  EXPECT_EQ(traffic.all(), 0);
}

[[gnu::target("avx2")]] double gather_every_line(const double* data, long size) {
  __m256d sums = _mm256_setzero_pd();
  for (int at = 0; at < size; at += 32)
    sums = _mm256_add_pd(sums, _mm256_i32gather_pd(data, _mm_set_epi32(at, at + 8, at + 16, at + 24), 8));
  return _mm256_cvtsd_f64(sums);
}

TEST_F(Sweeping, GathersAndStringInstructionsAreFollowed) {
  if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "this processor cannot gather";
  EXPECT_NEAR(sampled([&] { gather_every_line(a.data(), size); }).beyond(mebibyte) / mebibyte, 4, 0.4);
  const auto fill = [to = a.data(), count = size]() mutable {
    asm volatile("rep stosq" : "+D"(to), "+c"(count) : "a"(0L) : "memory");
  };
  EXPECT_NEAR(sampled(fill).beyond(mebibyte) / mebibyte, 4, 0.4);
}

}  // namespace
}  // namespace mpiemu::compute
