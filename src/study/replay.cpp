#include "study/replay.hpp"

#include <utility>

#include "base/error.hpp"
#include "base/interruption.hpp"
#include "sim/simulate.hpp"

namespace mpiemu::study {

Replay replay(sim::Job job, trace::Trace& trace, bool compares_calls) {
  if (job.machine.ranks != 0 && job.machine.ranks != trace.ranks) {
    throw Error("the trace has {} ranks, and cannot be replayed on {}", trace.ranks, job.machine.ranks);
  }
  job.machine.ranks = trace.ranks;
  job.stack_size = Bytes{256} * 1024;
  const bool uses_compute = std::exchange(job.measure_compute, false);
  host::Player player(trace, {.uses_compute = uses_compute, .compares_calls = compares_calls});
  observe::Result result = sim::simulate(job, [&](port::Port& port) { player.play(port); });
  if (uses_compute) result.compute_mode = "recorded";
  if (result.compute > result.predicted / 4) {
    result.notes.emplace_back(
        "compute is as recorded, over node.core_speed; this platform's core_rate, caches and memory do not change it");
  }
  result.notes.insert(result.notes.end(), trace.notes.begin(), trace.notes.end());
  for (const std::string& name : player.kept_as_recorded)
    result.notes.push_back(name + " is not modelled, and takes its recorded time");
  if (!result.completed && was_interrupted == 0)
    result.failure = "the trace is inconsistent, or relies on buffering: " + result.failure + player.positions();
  return {std::move(result), player.recorded, std::move(player.tallies)};
}

}  // namespace mpiemu::study
