#pragma once

#include <ctime>

#include "compute/details.hpp"
#include "compute/sampler/sampler.hpp"
#include "compute/threads.hpp"

namespace mpiemu::compute {

// Turns the program's code into bursts, on the rank's side. The ranks of a process run in turn, and so share one.
class Meter {
 public:
  struct Reading {
    double host_picoseconds;
    Details details;
    Sampler::Sample sample;
  };

  static Meter& of_this_process();

  // For the bursts until the next call.
  void attend(Attention attention);
  // For the rest of this turn. Loading libraries and modules does not come again, and its branchy code runs several
  // times slower in translation, even where that only counts.
  void stop_sampling() { attention_.memory = attention_.glimpse = false; }

  void note_new_thread() {
    if (is_sampling_) sampler_->go_on();
  }

  void note_switch() { stopwatch_.note_switch(); }

  void start() {
    if (attention_.translates() || threads_->are_several()) [[unlikely]]
      return start_elaborately();
    stopwatch_.start();
  }

  // Returns the picoseconds of a burst of which there is no more to say, and otherwise less than 0. A process with one
  // thread is spared the system calls that time them.
  double stop() {
    if (is_sampling_) [[unlikely]]
      return -1;
    own_time_ = stopwatch_.stop();
    return own_time_ < plain_picoseconds && !threads_->are_several() ? own_time_ : -1;
  }
  // In place of stop(), for a burst that is timed in another way.
  void drop() {
    if (std::exchange(is_sampling_, false)) sampler_->stop();
    stopwatch_.take_events();
  }
  // For those others. Threads are spread over the rank's cores.
  Reading read(int cores);

  // For the program's code inside an MPI call.
  template <typename Code>
  double time(Code code) {
    stopwatch_.start();
    code();
    const double picoseconds = stopwatch_.stop();
    stopwatch_.take_events();
    return picoseconds;
  }

  // Since start(), roughly. The burst goes on.
  double so_far() const {
    return is_sampling_ ? Stopwatch::picoseconds_on(CLOCK_THREAD_CPUTIME_ID) - sampling_began_ : stopwatch_.so_far();
  }

 private:
  static constexpr double plain_picoseconds = 10e6;

  void start_elaborately();

  Stopwatch stopwatch_;
  Threads* threads_ = &Threads::of_this_process();
  Attention attention_;
  bool is_sampling_ = false;
  double own_time_ = 0;
  Sampler* sampler_ = nullptr;
  double sampling_began_ = 0;
  double preparation_ = 0;
};

}  // namespace mpiemu::compute
