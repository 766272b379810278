#include "compute/host_speed.hpp"

#include <sys/mman.h>

#include <array>
#include <cmath>

#include "base/error.hpp"
#include "base/statistics.hpp"
#include "compute/core_kernel.h"

namespace mpiemu::compute {
namespace {

constexpr std::size_t recent_looks = 64;

// From a core's own cache to far beyond any share of the last, by factors of 4.
constexpr double smallest_footprint = 128 << 10;
constexpr int footprints = 6;

[[gnu::noinline, gnu::optimize("O3")]] void triad(double* __restrict a, const double* b, const double* c, Count size) {
  for (Count i = 0; i < size; ++i) a[i] = b[i] + 3 * c[i];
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

HostSpeed::HostSpeed() = default;
HostSpeed::~HostSpeed() = default;

Stopwatch& HostSpeed::stopwatch() {
  if (!stopwatch_) stopwatch_ = std::make_unique<Stopwatch>();
  return *stopwatch_;
}

// The best of a few, since one may find the caches cold or be interrupted.
void HostSpeed::look() {
  since_look_ = 0;
  if (!kernel_) prepare_core_kernel((kernel_ = std::make_unique<CoreKernel>()).get());
  constexpr int passes = 2;
  std::array<double, 4> times{};
  for (double& time : times) {
    stopwatch().start();
    for (int pass = 0; pass < passes; ++pass) pass_core_kernel(kernel_.get());
    time = stopwatch().stop() / passes;
  }
  passes_.push_back(std::ranges::min(times));
  recent_pass_ = 0;
}

double HostSpeed::core_rate() {
  while (passes_.size() < recent_looks) look();
  if (recent_pass_ == 0) recent_pass_ = median({passes_.end() - recent_looks, passes_.end()});
  return 1e12 / recent_pass_;
}

double HostSpeed::overall_core_rate() {
  core_rate();
  return 1e12 / median(passes_);
}

double HostSpeed::unsteadiness() const {
  constexpr std::size_t enough = 8;
  return passes_.size() < enough ? 0 : quantile(passes_, 0.75) / quantile(passes_, 0.1) - 1;
}

double HostSpeed::time_per_byte(double footprint) {
  const double position = std::log2(std::max(footprint / smallest_footprint, 1.0)) / 2;
  const int nearest = std::min(static_cast<int>(std::lround(position)), footprints - 1);
  times_per_byte_.resize(footprints);
  double& time = times_per_byte_[nearest];
  if (time == 0) time = time_triad(static_cast<Bytes>(smallest_footprint) << 2 * nearest, stopwatch());
  return time;
}

}  // namespace mpiemu::compute
