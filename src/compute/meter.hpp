#pragma once

#include "compute/burst.hpp"
#include "compute/stopwatch.hpp"
#include "compute/threads.hpp"

namespace mpiemu::compute {

// Turns the program's code into bursts, on the rank's side. The ranks of a process run in turn, and so share one.
class Meter {
 public:
  static Meter& of_this_process();

  void start() {
    times_threads_ = threads_->are_several();
    if (times_threads_) threads_->restart();
    stopwatch_.start();
  }

  // Threads are spread over the rank's cores. A process with one is spared the system calls that time them.
  Burst stop(int cores) {
    if (times_threads_) return {threads_->elapsed(cores)};
    const double own = stopwatch_.stop();
    return {threads_->are_several() ? threads_->elapsed(cores, own) : own};
  }

 private:
  Stopwatch stopwatch_;
  Threads* threads_ = &Threads::of_this_process();
  bool times_threads_ = false;
};

}  // namespace mpiemu::compute
