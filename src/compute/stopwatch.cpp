#include "compute/stopwatch.hpp"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>

namespace mpiemu::compute {
namespace {

timespec kernel_clock(clockid_t clock) {
  timespec time{};
  syscall(SYS_clock_gettime, clock, &time);
  return time;
}

double picoseconds_between(const timespec& from, const timespec& to) {
  return static_cast<double>(to.tv_sec - from.tv_sec) * 1e12 + static_cast<double>(to.tv_nsec - from.tv_nsec) * 1e3;
}

rusage usage_of(int whom) {
  rusage usage{};
  syscall(SYS_getrusage, whom, &usage);
  return usage;
}

double picoseconds_of_children() {
  const rusage usage = usage_of(RUSAGE_CHILDREN);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e12 +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e6;
}

}  // namespace

double Stopwatch::picoseconds_on(clockid_t clock) { return picoseconds_between({}, kernel_clock(clock)); }

Stopwatch::Stopwatch() : children_picoseconds_(picoseconds_of_children()) {
  // A reading of both clocks is good only if nothing interrupted it, so take the tightest of several.
  struct Reading {
    Count uncertainty;
    Count ticks;
    timespec time;
  };
  const auto read_both = [] {
    std::array<Reading, 8> readings{};
    for (Reading& reading : readings) {
      const Count before = ticks();
      reading.time = kernel_clock(CLOCK_MONOTONIC_RAW);
      reading.ticks = ticks();
      reading.uncertainty = reading.ticks - before;
    }
    return std::ranges::min(readings, {}, &Reading::uncertainty);
  };
  constexpr double calibration_picoseconds = 300e6;
  const Reading first = read_both();
  Reading last = first;
  while (picoseconds_between(first.time, last.time) < calibration_picoseconds) last = read_both();
  picoseconds_per_tick_ = picoseconds_between(first.time, last.time) / static_cast<double>(last.ticks - first.ticks);

  std::array<Count, 101> empty_stretches{};
  for (Count& stretch : empty_stretches) {
    const Count before = ticks();
    stretch = ticks() - before;
  }
  std::ranges::sort(empty_stretches);
  const double own_cost = static_cast<double>(empty_stretches[empty_stretches.size() / 2]) * picoseconds_per_tick_;
  constexpr double few_mispredictions = 30e3, few_cache_misses = 150e3;
  own_costs_ = {{{own_cost, own_cost + few_mispredictions}, {own_cost, own_cost + few_cache_misses}}};

  const auto ticks_in = [this](Time time) {
    return static_cast<Count>(static_cast<double>(time.count()) / picoseconds_per_tick_);
  };
  long_stretch_ = ticks_in(std::chrono::microseconds{20});
  gap_ = ticks_in(std::chrono::microseconds{50});
  careful_gap_ = ticks_in(std::chrono::microseconds{4});
  checkpoint_ = take_checkpoint();
}

Stopwatch::Checkpoint Stopwatch::take_checkpoint() {
  const rusage usage = usage_of(RUSAGE_SELF);
  return {picoseconds_on(CLOCK_THREAD_CPUTIME_ID), usage.ru_minflt, usage.ru_nvcsw, ticks()};
}

// Reading its processor time often ends a thread's turn, so only that time, and no wall time, is taken across readings.
double Stopwatch::stop_long_stretch(Count elapsed) {
  starts_since_long_ = 0;
  const Checkpoint before = std::exchange(checkpoint_, take_checkpoint());
  const double passed = static_cast<double>(elapsed) * picoseconds_per_tick_;
  const double own = std::min(passed, checkpoint_.cpu_picoseconds - before.cpu_picoseconds);
  events_.page_faults += checkpoint_.page_faults - before.page_faults;
  if (own == passed) return own;

  const double all_children = picoseconds_of_children();
  const double children = std::min(all_children - std::exchange(children_picoseconds_, all_children), passed - own);
  const bool has_waited = checkpoint_.waits > before.waits && children == 0;
  (has_waited ? events_.blocked : events_.lost) += passed - own - children;
  return own + children;
}

}  // namespace mpiemu::compute
