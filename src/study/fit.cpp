#include "study/fit.hpp"

#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "base/memory_file.hpp"
#include "launch/repeat.hpp"
#include "platform/quantity.hpp"

namespace mpiemu::study {
namespace {

constexpr double precision = 0.002;
constexpr int most_steps = 12;
// Cores differ from this computer's by less than this factor.
constexpr double most_unlike = 100;

double seconds_of(const observe::Result& result, const Timing& timing) {
  if (timing.region == 0)
    return to_seconds(timing.is_main_part ? result.stages.value_or(observe::Result::Stages{}).main : result.predicted);
  const auto region = std::ranges::find(result.regions, timing.region, &observe::Result::Region::level);
  if (region == result.regions.end()) throw Error("the program never calls MPI_Pcontrol({})", timing.region);
  return to_seconds(region->time);
}

observe::Result run(const sim::Job& job, const std::vector<std::string>& program) {
  launch::rewind_input();
  observe::Result result = launch::run_program(job, program, {.output = Output::discarded});
  if (result.exit_status != 0) throw Error("{} ended with status {}", program.front(), result.exit_status);
  return result;
}

}  // namespace

CoreFit fit_cores(sim::Job job, const std::vector<std::string>& program, const Timing& timing) {
  const MemoryFile bursts;
  job.reports_host = true;
  job.machine.overrides.emplace_back("node.core_speed=1");
  const observe::Result measured = run(launch::measurement_of(job, bursts.path()), program);
  seconds_of(measured, timing);
  job.repeats = 0;
  job.compute_file = bursts.path();

  // The time is nearly linear in the cores' slowness, so secants find it in a few steps.
  const double target = to_seconds(timing.time);
  double slowness = 1, last_slowness = 0, last_seconds = 0;
  for (int step = 0; step < most_steps; ++step) {
    const double rate = measured.host_core_rate / slowness;
    sim::Job trial = job;
    trial.machine.overrides.push_back(fmt::format("node.core_rate={:.6g}", rate));
    observe::Result result = run(trial, program);
    const double seconds = seconds_of(result, timing);
    const double slope = (seconds - last_seconds) / (slowness - last_slowness);
    if (std::abs(seconds / target - 1) < precision && step > 0) {
      // The less of the time the cores decide, the less it says of them.
      const double leverage = std::clamp(slope * slowness / seconds, precision, 1.0);
      return {rate, 1 / slowness, std::hypot(measured.uncertainty, precision) / leverage, std::move(result)};
    }
    double next = slope > 0 ? slowness + (target - seconds) / slope : slowness * target / seconds;
    if (std::abs(next / slowness - 1) < precision && step == 0) next = slowness * 1.1;
    next = std::clamp(next, std::max(slowness / 10, 1 / most_unlike), std::min(slowness * 10, most_unlike));
    if (next == slowness) {
      throw Error("no speed of the cores gives {}: at {:g} times this computer's, it takes {}{}",
                  platform::format_time(timing.time), 1 / slowness, platform::format_time(from_seconds(seconds)),
                  seconds > target ? ", so the platform's memory or messages are too slow" : "");
    }
    last_slowness = std::exchange(slowness, next);
    last_seconds = seconds;
  }
  throw Error("the time does not follow the cores' speed steadily enough to fit it");
}

}  // namespace mpiemu::study
