#include "study/replay.hpp"

#include <utility>

#include "base/error.hpp"
#include "base/interruption.hpp"
#include "platform/catalog.hpp"
#include "sim/simulate.hpp"

namespace mpiemu::study {
namespace {

constexpr const char* inconsistent = "the trace is inconsistent, or relies on buffering: ";

Replay play(const sim::Job& job, trace::Trace& trace, host::Player::Options options) {
  host::Player player(trace, options);
  observe::Result result = sim::simulate(job, [&](port::Port& port) { player.play(port); });
  if (options.uses_compute) result.compute_mode = "recorded";
  if (result.compute > result.predicted / 4) {
    result.notes.emplace_back(
        "compute is as recorded, over node.core_speed; this platform's core_rate, caches and memory do not change it");
  }
  result.notes.insert(result.notes.end(), trace.notes.begin(), trace.notes.end());
  for (const std::string& name : player.kept_as_recorded)
    result.notes.push_back(name + " is not modelled, and takes its recorded time");
  if (player.shares_memory) {
    result.notes.emplace_back(
        "a trace holds no data, so a loop that waits for a value in a window, or takes work from one, keeps its "
        "recorded number of turns");
  }
  if (trace.has_threads) {
    result.notes.emplace_back(
        "several threads called MPI, and each rank's calls keep their recorded order: the trace does not say which "
        "thread waited for which, nor who computed while another was in a call");
  }
  if (options.waits_less) {
    result.notes.emplace_back(
        "the threads' recorded order cannot be kept on this platform, so sends, exclusive locks and collectives that "
        "need not synchronise hold nobody up; the time may be too low");
  }
  if (!result.completed && was_interrupted == 0) result.failure = inconsistent + result.failure + player.positions();
  return {std::move(result), player.recorded, std::move(player.tallies)};
}

}  // namespace

Replay replay(sim::Job job, trace::Trace& trace, bool compares_calls) {
  if (job.machine.ranks != 0 && job.machine.ranks != trace.ranks) {
    throw Error("the trace has {} ranks, and cannot be replayed on {}", trace.ranks, job.machine.ranks);
  }
  if (trace.has_threads && !job.trace_folder.empty())
    throw Error("the replay of a trace with threads cannot be recorded");
  job.machine.ranks = trace.ranks;
  job.stack_size = Bytes{256} * 1024;
  host::Player::Options options{
      .uses_compute =
          std::exchange(job.measure_compute, false) &&
          platform::resolve_platform(job.machine.platform, job.machine.overrides).value_of("counts_compute") != "false",
      .compares_calls = compares_calls,
      .waits_less = false};
  Replay first = play(job, trace, options);
  if (!trace.has_threads || !first.result.failure.starts_with(std::string(inconsistent) + "deadlock")) return first;
  options.waits_less = true;
  return play(job, *trace::open_trace(trace.anchor, 1), options);
}

}  // namespace mpiemu::study
