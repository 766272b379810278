#include "calibrate/fitting/memory_curve.hpp"

#include <boost/math/tools/minima.hpp>
#include <cmath>

#include "platform/closed_queue.hpp"

namespace mpiemu::calibrate {

double MemoryCurve::rate_of(int cores) const { return platform::closed_queue_throughput(domain, cores, cores * core); }

MemoryCurve fit_memory_curve(double core, const std::vector<DomainTriad>& points) {
  const auto [slowest, fastest] = std::ranges::minmax(points, {}, &DomainTriad::rate);
  const int most_cores = std::ranges::max(points, {}, &DomainTriad::cores).cores;
  // The simulator ignores a loss of under 1%, so more bandwidth than this would change no point.
  MemoryCurve ample{core, fastest.rate};
  while (std::isfinite(core) && ample.rate_of(most_cores) < 0.99 * most_cores * core) ample.domain *= 1.01;

  const auto misfit = [&](double logarithm) {
    const MemoryCurve curve{core, std::exp(logarithm)};
    double sum = 0;
    for (const DomainTriad& point : points) sum += std::pow(std::log(curve.rate_of(point.cores) / point.rate), 2);
    return sum;
  };
  constexpr int bits = 20;
  return {
      core,
      std::exp(
          boost::math::tools::brent_find_minima(misfit, std::log(slowest.rate), std::log(ample.domain), bits).first)};
}

}  // namespace mpiemu::calibrate
