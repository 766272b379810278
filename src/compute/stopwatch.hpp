#pragma once

#include "base/units.hpp"

namespace mpiemu::compute {

// Times the stretches of the program's code on the host. One serves all the ranks of a process, which run in turn.
// It leaves out its own cost, and the time during which the host ran something else.
class Stopwatch {
 public:
  Stopwatch();

  void start() {
    started_ = ticks();
    if (started_ - checkpoint_.ticks > long_stretch_) [[unlikely]] {
      checkpoint_ = take_checkpoint();
      started_ = ticks();
    }
  }

  // Picoseconds since start().
  double stop() {
    const Count elapsed = ticks() - started_;
    if (elapsed > long_stretch_) [[unlikely]]
      return stop_long_stretch(elapsed);
    return elapsed > own_cost_ ? static_cast<double>(elapsed - own_cost_) * picoseconds_per_tick_ : 0;
  }

 private:
  struct Checkpoint {
    Count ticks = 0;
    double cpu_picoseconds = 0;
  };

  // The processor's counter, because the C library's clocks are the simulated ones here, and slower.
  static Count ticks() {
#if defined(__x86_64__)
    return static_cast<Count>(__builtin_ia32_rdtsc());
#elif defined(__aarch64__)
    Count count = 0;
    asm volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
#else
#error "Only x86-64 and AArch64 are supported"
#endif
  }
  static Checkpoint take_checkpoint();
  double stop_long_stretch(Count elapsed);

  double picoseconds_per_tick_ = 0;
  Count own_cost_ = 0;
  Count long_stretch_ = 0;  // beyond this, it is worth a system call to ask how much of the time was ours
  Count started_ = 0;
  Checkpoint checkpoint_;
};

}  // namespace mpiemu::compute
