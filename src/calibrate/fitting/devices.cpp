#include "calibrate/fitting/devices.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "calibrate/fitting/least_squares.hpp"
#include "calibrate/fitting/path_model.hpp"
#include "calibrate/loops/loops.hpp"

namespace mpiemu::calibrate {
namespace {

struct DeviceUnknown {
  std::string key;
  double start;

  std::string text(double position) const {
    return (key.ends_with("rate") ? rate_text : time_text)(start * std::exp(position));
  }
};

std::vector<double> residuals_of(const sim::Job& job, const std::vector<Series>& all) {
  std::vector<double> residuals;
  for (const Series& series : all) {
    auto measured = series.seconds.begin();
    for (const double predicted : repeat_benchmark(job, series))
      residuals.push_back(std::log(predicted / measured++->second));
  }
  return residuals;
}

// A rate has an effect only below that of the links, so it starts from the best that was measured.
std::vector<DeviceUnknown> unknowns_of(const platform::Gpus& gpus, const std::vector<Series>& all) {
  std::array<double, 2> best{1e9, 1e9};
  for (const Series& series : all) {
    double& rate =
        best[series.setup.distance != platform::Distance::other_node && series.setup.buffers == "DD" ? 1 : 0];
    for (const auto& [bytes, seconds] : series.seconds) rate = std::max(rate, static_cast<double>(bytes) / seconds);
  }
  const auto start = [](Time time) { return std::max(to_seconds(time), 1e-7); };
  return {{"gpu.direct_overhead", start(gpus.direct_overhead)},
          {"gpu.peer_overhead", start(gpus.peer_overhead)},
          {"gpu.copy_latency", start(gpus.copy_latency)},
          {"gpu.staging_rate", best[0]},
          {"gpu.peer_rate", best[1]}};
}

// The base's stays unless one of the measured sizes does better.
Bytes best_direct_limit(const sim::Job& job, const std::vector<Series>& all, Bytes limit) {
  const auto misfit = [&](Bytes tried) {
    double sum = 0;
    for (const double residual : residuals_of(with_overrides(job, {{"gpu.direct_limit", std::to_string(tried)}}), all))
      sum += std::abs(residual);
    return sum;
  };
  std::set<Bytes> sizes;
  for (const Series& series : all) {
    for (const auto& point : series.seconds) sizes.insert(point.first);
  }
  double least = misfit(limit);
  for (const Bytes size : sizes) {
    if (const double tried = misfit(size); tried < least) std::tie(least, limit) = std::pair(tried, size);
  }
  return limit;
}

}  // namespace

void calibrate_devices(const sim::Job& job, const std::vector<Series>& series, const study::OnProgress& on_progress,
                       Calibration& result) {
  sim::Job base = job;
  base.machine.overrides = result.overrides;
  const platform::Gpus gpus = *sim::machine_for(base).platform.gpus;
  const std::vector<DeviceUnknown> unknowns = unknowns_of(gpus, series);
  Bytes limit = std::max<Bytes>(gpus.direct_limit, 0);
  const auto overrides_at = [&](const std::vector<double>& positions) {
    Overrides overrides;
    for (std::size_t at = 0; at < unknowns.size(); ++at) overrides[unknowns[at].key] = unknowns[at].text(positions[at]);
    return overrides;
  };
  const auto job_at = [&](const std::vector<double>& positions) {
    return with_overrides(with_overrides(base, overrides_at(positions)), {{"gpu.direct_limit", std::to_string(limit)}});
  };
  // The limit is a step that no gradient finds, so it takes turns with the rest.
  Fit fit{std::vector<double>(unknowns.size())};
  for (int turn = 0; turn < 2; ++turn) {
    limit = best_direct_limit(with_overrides(base, overrides_at(fit.values)), series, limit);
    fit = fit_robustly(
        unknowns.size(), [&](const std::vector<double>& at) { return residuals_of(job_at(at), series); }, on_progress);
  }
  result.overrides = job_at(fit.values).machine.overrides;
  const auto add = [&](const std::string& key, const std::string& value, bool is_determined) {
    if (!is_overridden(job, key)) result.parameters.push_back({key, value, is_determined});
  };
  add("gpu.direct_limit", std::to_string(limit), limit != gpus.direct_limit);
  for (std::size_t at = 0; at < unknowns.size(); ++at)
    add(unknowns[at].key, unknowns[at].text(fit.values[at]), fit.spreads[at] < 0.5);
}

}  // namespace mpiemu::calibrate
