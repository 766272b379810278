#include "compute/stopwatch.hpp"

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

}  // namespace

Stopwatch::Stopwatch() {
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
  own_cost_ = empty_stretches[empty_stretches.size() / 2];

  constexpr double long_stretch_picoseconds = 50e6;
  long_stretch_ = static_cast<Count>(long_stretch_picoseconds / picoseconds_per_tick_);
  checkpoint_ = take_checkpoint();
}

Stopwatch::Checkpoint Stopwatch::take_checkpoint() {
  const double cpu_picoseconds = picoseconds_between({}, kernel_clock(CLOCK_THREAD_CPUTIME_ID));
  return {ticks(), cpu_picoseconds};
}

double Stopwatch::stop_long_stretch(Count elapsed) {
  const Checkpoint before = checkpoint_;
  checkpoint_ = take_checkpoint();
  const double passed = static_cast<double>(checkpoint_.ticks - before.ticks) * picoseconds_per_tick_;
  const double lost = std::max(0.0, passed - (checkpoint_.cpu_picoseconds - before.cpu_picoseconds));
  return std::max(0.0, static_cast<double>(elapsed) * picoseconds_per_tick_ - lost);
}

}  // namespace mpiemu::compute
