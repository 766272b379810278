#include "compute/threads.hpp"

#include <pthread.h>

#include <algorithm>
#include <numeric>

#include "compute/stopwatch.hpp"

namespace mpiemu::compute {
namespace {

clockid_t own_clock() {
  clockid_t clock = 0;
  pthread_getcpuclockid(pthread_self(), &clock);
  return clock;
}

}  // namespace

double time_on_cores(std::span<double> times, int cores) {
  std::ranges::sort(times, std::greater{});
  const double parallel = times.size() > 1 ? times[1] : 0;
  const double serial = times[0] - parallel;
  return serial + std::max(parallel, (std::reduce(times.begin(), times.end()) - serial) / cores);
}

// It is first asked for by the first thread, and is never destroyed, since threads may outlive main().
Threads& Threads::of_this_process() {
  static Threads& threads = *new Threads;
  return threads;
}

Threads::Threads() : threads_{{own_clock()}} {}

void Threads::arrive() {
  const std::lock_guard lock(mutex_);
  threads_.push_back({own_clock()});
  are_several_ = true;
}

void Threads::depart() {
  const std::lock_guard lock(mutex_);
  const clockid_t clock = own_clock();
  for (Thread& thread : threads_) {
    if (thread.clock == clock && thread.ended < 0) thread.ended = Stopwatch::picoseconds_on(clock);
  }
}

void Threads::restart() {
  const std::lock_guard lock(mutex_);
  std::erase_if(threads_, [](const Thread& thread) { return thread.ended >= 0; });
  for (Thread& thread : threads_) thread.started = Stopwatch::picoseconds_on(thread.clock);
  are_several_ = threads_.size() > 1;
}

Threads::Elapsed Threads::elapsed(int cores, double of_first) {
  const std::lock_guard lock(mutex_);
  std::vector<double> times;
  for (const Thread& thread : threads_) {
    times.push_back(
        std::max((thread.ended >= 0 ? thread.ended : Stopwatch::picoseconds_on(thread.clock)) - thread.started, 0.0));
  }
  times[0] = of_first;
  return {time_on_cores(times, cores), std::reduce(times.begin(), times.end()),
          static_cast<int>(std::ranges::count_if(times, [](double time) { return time > 0; }))};
}

}  // namespace mpiemu::compute
