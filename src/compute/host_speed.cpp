#include "compute/host_speed.hpp"

#include <sys/mman.h>

#include <array>
#include <cmath>

#include "base/error.hpp"
#include "base/statistics.hpp"
#include "compute/core_kernel.h"

namespace mpiemu::compute {
namespace {

constexpr double between_looks = 1e9;
constexpr Count first_looks = 32;

// From a core's own cache to far beyond any share of the last, by factors of 4.
constexpr double smallest_footprint = 128 << 10;
constexpr int footprints = 6;

[[gnu::noinline]] void triad(double* __restrict a, const double* b, const double* c, Count size) {
  // In pairs, which any compiler makes into vector code.
  for (Count i = 0; i < size; i += 2) {
    a[i] = b[i] + 3 * c[i];
    a[i + 1] = b[i + 1] + 3 * c[i + 1];
  }
}

double time_triad(Bytes footprint, Stopwatch& stopwatch) {
  // Not from the heap, which would keep it.
  void* const memory =
      mmap(nullptr, footprint, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  const Count size = footprint / 24 / 8 * 8;
  auto* const data = static_cast<double*>(memory);
  std::vector<double> times(footprint < (4 << 20) ? 31 : 7);
  for (double& time : times) {
    stopwatch.start();
    triad(data, data + size, data + 2 * size, size);
    time = stopwatch.stop();
  }
  munmap(memory, footprint);
  return median(times) / static_cast<double>(24 * size);
}

}  // namespace

void Spells::add_look(double best, double next, double computed) {
  if (++looks_ % (1 + std::ssize(passes_) / 256) == 0) {
    passes_.insert(std::ranges::upper_bound(passes_, best), best);
    undisturbed_pass_ = passes_[passes_.size() / 10];
  }
  computed_ += computed;
  assumed_passes_ += computed * undisturbed_pass_;
  slowdown_ = next < least_slowdown * undisturbed_pass_ ? 1 : std::min(next / undisturbed_pass_, most_slowdown);
  if (slowdown_ == 1) return;
  ++slowed_;
  slowdowns_ += slowdown_;
  // Beyond a thread that shares the core, it was an interruption.
  worst_slowdown_ = std::clamp(slowdown_, worst_slowdown_, 2.0);
}

HostSpeed::HostSpeed() = default;
HostSpeed::~HostSpeed() = default;

Stopwatch& HostSpeed::stopwatch() {
  if (!stopwatch_) stopwatch_ = std::make_unique<Stopwatch>();
  return *stopwatch_;
}

// The first timing may find the caches cold, and one may be interrupted.
void HostSpeed::look() {
  if (!kernel_) prepare_core_kernel((kernel_ = std::make_unique<CoreKernel>()).get());
  constexpr int passes = 2;
  std::array<double, 4> times{};
  for (double& time : times) {
    stopwatch().start();
    for (int pass = 0; pass < passes; ++pass) pass_core_kernel(kernel_.get());
    time = stopwatch().stop() / passes;
  }
  std::ranges::sort(times);
  spells_.add_look(times[0], times[1], std::exchange(since_look_, 0));
}

double HostSpeed::computed(double picoseconds, bool is_short) {
  const double before = spells_.slowdown();
  if ((since_look_ += picoseconds) > between_looks) look();
  // Only short bursts suffer from them.
  constexpr double between_listening = 50e9;
  if (is_short && (since_listening_ += picoseconds) > between_listening) listen();
  return std::max(before, spells_.slowdown());
}

// A loop that only reads the clock sees them as gaps. The longest are other processes' turns.
void HostSpeed::listen() {
  constexpr double duration = 2e9, shortest_gap = 1e6, longest_gap = 500e6;
  since_listening_ = 0;
  stopwatch().start();
  for (double last = 0, end = listened_ + duration; listened_ < end;) {
    const double now = stopwatch().so_far(), gap = now - std::exchange(last, now);
    if (gap < longest_gap) listened_ += gap;
    if (gap < longest_gap && gap > shortest_gap) interrupted_ += gap;
  }
}

// Until there have been enough of them to go by, the usual counts too.
double HostSpeed::interrupted_share() const {
  constexpr double enough = 20e9;
  return (interrupted_ + enough * usual_interrupted_share) / (listened_ + enough);
}

double HostSpeed::core_rate() {
  while (spells_.looks() < first_looks) look();
  return 1e12 / spells_.undisturbed_pass();
}

double HostSpeed::time_per_byte(double footprint) {
  const double position = std::min(std::log2(std::max(footprint / smallest_footprint, 1.0)) / 2, footprints - 1.0);
  const auto nearest = static_cast<int>(std::lround(position));
  times_per_byte_.resize(footprints);
  double& time = times_per_byte_[nearest];
  if (time == 0) time = time_triad(static_cast<Bytes>(smallest_footprint) << 2 * nearest, stopwatch());
  return time;
}

}  // namespace mpiemu::compute
