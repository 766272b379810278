#pragma once

#include "base/units.hpp"

namespace mpiemu::sim {

// What the ranks of a run have missed together.
struct Spinning {
  Count misses = 0;
  Count futile_misses = 0;  // in a row, while nothing else in the job could happen
  std::size_t timers = 0;   // events in the queue that only end a poll
  bool skipped = false;
};

// Decides how long one rank's next poll lasts if it finds nothing. Each lasts the platform's poll_overhead, until the
// rank is plainly spinning and the run has spent enough host time on that. Then a poll stands for many, and lasts a
// share of the spin so far. Anything that arrives ends it at once, so a loop that waits for a message loses no time.
class SpinDetector {
 public:
  struct Poll {
    Time duration;
    bool stands_for_many = false;
    bool is_hopeless = false;  // the job can only spin for ever
  };

  void reset() { misses_ = 0; }
  void count_miss(Spinning& run, bool job_is_idle) {
    ++misses_;
    ++run.misses;
    run.futile_misses = job_is_idle && is_tight() ? run.futile_misses + 1 : 0;
  }

  // `compute` came since the last poll.
  Poll next(Spinning& run, Time now, Time compute, Time overhead, bool job_is_idle, bool reads_clock) {
    if (misses_ == 0) {
      began_ = now;
      compute_ = Time{};
    } else {
      compute_ += compute;
    }
    if (run.futile_misses > most_futile_misses || now - began_ > longest_spin) return {overhead, false, true};
    // In an idle job, only a loop that counts its polls or reads the clock can end.
    if (misses_ < exact_streak || run.misses < exact_in_a_run || !is_tight() || (job_is_idle && !reads_clock))
      return {overhead};
    run.skipped = true;
    return {overhead + (now - began_) / (reads_clock ? 1024 : 8), true};
  }

 private:
  static constexpr Count exact_streak = 1024;
  static constexpr Count exact_in_a_run = 2'000'000;
  static constexpr Count most_futile_misses = 30'000'000;
  static constexpr Time longest_spin = std::chrono::days{50};

  // Otherwise the loop does real work between its polls.
  bool is_tight() const { return compute_ <= misses_ * std::chrono::microseconds{1}; }

  Count misses_ = 0;
  Time began_{};
  Time compute_{};
};

}  // namespace mpiemu::sim
