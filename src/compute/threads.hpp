#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <vector>

#include "base/units.hpp"

namespace mpiemu::compute {

// How long threads that used these processor times would take on so many cores. What only the busiest did was serial.
double time_on_cores(std::span<double> times, int cores);

// The processor time of the threads of this process.
class Threads {
 public:
  static Threads& of_this_process();

  // Each thread but the first calls these itself.
  void arrive();
  void depart();

  // Whether any but the first has run since the last restart().
  bool are_several() const { return are_several_; }
  void restart();
  // Picoseconds since restart(). The first thread's own have a better stopwatch.
  struct Elapsed {
    double on_cores;
    double sum;
    int woken;  // that ran at all
  };
  Elapsed elapsed(int cores, double of_first);

 private:
  struct Thread {
    clockid_t clock;
    double started = 0;
    double ended = -1;  // once it has departed
  };

  Threads();

  std::mutex mutex_;
  std::vector<Thread> threads_;
  std::atomic<bool> are_several_ = false;
};

}  // namespace mpiemu::compute
