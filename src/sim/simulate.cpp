#include "sim/simulate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "base/interruption.hpp"
#include "base/parameter_files.hpp"
#include "host/function/function_host.hpp"
#include "observe/built_in.hpp"
#include "platform/idle_settings.hpp"
#include "platform/quantity.hpp"
#include "sim/interruptions.hpp"
#include "sim/progress.hpp"
#include "sim/rank_driver.hpp"
#include "sim/settings_report.hpp"

namespace mpiemu::sim {
namespace {

services::Cluster::Options options_of(const Job& job, const Environment& environment) {
  return {.network = job.network,
          .selector = job.selector,
          .algorithms = job.algorithms,
          .environment = environment,
          .no_eager = job.no_eager,
          .folds_memory = job.fold_size > 0};
}

void add_observers(const Job& job, services::Cluster& cluster) {
  observe::Observers& observers = cluster.observers;
  if (!job.traffic_file.empty()) observers.add(observe::make_traffic(job.traffic_file));
  if (!job.timeline_file.empty()) observers.add(observe::make_timeline(job.timeline_file, cluster.size()));
  if (job.wants_details) observers.add(observe::make_analysis(cluster.size(), *cluster.network));
  if (!job.trace_folder.empty())
    observers.add(observe::make_recording(job.trace_folder, cluster.machine, cluster.host));
  if (!job.text_trace_file.empty())
    observers.add(observe::make_text_trace(job.text_trace_file, cluster.machine, cluster.host));
  if (observers.follow_messages()) cluster.transport.set_observer(&observers);
}

void add_models(const Run& run, observe::Result& result) {
  const services::Cluster& cluster = run.cluster;
  for (const transport::ProtocolUse& use : cluster.transport.protocols_used()) {
    result.protocols.push_back({use.name, use.messages, use.bytes});
    result.messages += use.messages;
    result.bytes += use.bytes;
  }
  for (const selectors::AlgorithmUse& use : cluster.selection.algorithms_used()) {
    result.algorithms.push_back({use.collective, use.algorithm, use.calls});
  }
  result.plugin_calls = cluster.selection.plugin_calls();
  for (const auto& [use, calls] : run.services.nccl().calls)
    result.algorithms.push_back({use.first, use.second, calls});
  for (const auto& note : cluster.notes) result.notes.push_back(note.second);
}

void add_network(const Job& job, services::Cluster& cluster, observe::Result& result) {
  network::Network& network = *cluster.network;
  result.flow_network = network.mode() == network::Mode::flow;
  result.simgrid_network = network.mode() == network::Mode::simgrid;
  if (network.mode() != job.network) result.network_reason = cluster.platform().engine.reason;
  std::ranges::copy(network.notes(), std::back_inserter(result.notes));
  if (!result.completed) return;
  result.energy = network.finish(result.predicted);
  if (result.energy && result.energy->hosts_without_figures > 0) {
    result.notes.push_back(
        fmt::format("the energy leaves out {} of the job's {} hosts, which have no figures for power",
                    result.energy->hosts_without_figures, result.nodes));
  }
}

// Only those that the run rests on.
void add_inputs(const services::Cluster& cluster, observe::Result& result) {
  using platform::Input;
  const auto add = [&](Input input, bool is_used) {
    if (!is_used) return;
    const bool is_calibrated = cluster.platform().calibrated.contains(input);
    (is_calibrated ? result.calibrated : result.guessed).emplace_back(platform::name_of(input));
  };
  add(Input::cores, result.compute_mode != "none");
  add(Input::memory, result.compute_mode != "none");
  add(Input::node, result.messages > 0 && result.ranks > result.nodes);
  add(Input::network, result.messages > 0 && result.nodes > 1);
}

void add_outcome(const Run& run, const std::deque<RankDriver>& drivers, observe::Result& result) {
  const services::Cluster& cluster = run.cluster;
  for (const RankDriver& driver : drivers) result.predicted = std::max(result.predicted, driver.time_reached());
  result.exit_status = run.exit_status;
  result.completed = !cluster.failure && std::ranges::all_of(drivers, &RankDriver::has_ended);
  if (result.completed) {
    if (run.exit_status != 0) {
      result.fail(run.exit_status,
                  fmt::format("the program exited with status {}, so there is no prediction", run.exit_status));
    }
    return;
  }
  const auto blockages = [&] {
    std::vector<Blockage> all;
    all.reserve(drivers.size());
    for (const RankDriver& driver : drivers) all.push_back(driver.blockage());
    return all;
  };
  if (was_interrupted != 0) {
    acknowledge_interruption();
    result.exit_status = 128 + was_interrupted;
    result.failure = fmt::format("interrupted after {} of simulated time{}", platform::format_time(result.predicted),
                                 describe_ranks(blockages()));
    return;
  }
  if (cluster.failure) {
    result.exit_status = cluster.failure->status;
    result.predicted = cluster.failure->time;
    result.failure = cluster.failure->message;
  } else if (run.exit_status != 0) {
    result.failure = fmt::format("rank {} exited with status {} while others waited{}", run.exited_rank,
                                 run.exit_status, describe_ranks(blockages()));
  } else {
    result.exit_status = 1;
    result.failure = fmt::format("deadlock after {}: {}{}", platform::format_time(result.predicted),
                                 run.polls.are_hopeless ? "ranks poll for what can never come" : "no rank can go on",
                                 describe_deadlock(blockages()));
    if (cluster.no_eager) result.failure += "\n  with --no-eager, every standard send waits for its receive";
  }
  for (const char* const likely_cause : {"sizes", "gpus"}) {
    if (const auto note = cluster.notes.find(likely_cause); note != cluster.notes.end())
      result.failure += "\n  " + note->second;
  }
}

void add_notes(const Job& job, Run& run) {
  std::map<std::string, std::string>& notes = run.cluster.notes;
  if (job.fold_size > 0)
    notes["folding"] =
        fmt::format("allocations above {} shared their pages, so the program's numerical results are meaningless",
                    platform::format_bytes(job.fold_size));
  if (run.has_concurrent_calls && run.computer.source() != port::BurstSource::none)
    notes["threads"] =
        "while several threads of a rank called MPI, their compute was this computer's processor time, scaled: it is "
        "not filtered for noise, saved or slowed by the memory, and is too long where they spin for each other";
  if (run.polls.were_fast_forwarded)
    notes["spinning"] =
        "long polling loops that count their turns were fast-forwarded, and made fewer; --exact-polls makes them all";
}

}  // namespace

observe::Result simulate(const Job& job, host::Host& host) {
  const Environment environment = with_parameter_files(job.environment);
  services::Cluster cluster(machine_for(job), host, options_of(job, environment));
  MachineInterruptions interruptions(cluster.machine, cluster.transport);
  Run run{.cluster = cluster, .computer = {job, cluster}, .keeps_call_sites = job.wants_details && host.is_local()};
  run.polls.are_exact = job.exact_polls;
  if (run.computer.source() != port::BurstSource::none) run.services.stores().enable();
  add_observers(job, cluster);
  std::deque<RankDriver> drivers;
  for (int rank = 0; rank < cluster.size(); ++rank) drivers.emplace_back(run, rank);
  host.create(cluster.size(), job.stack_size);
  job.shows_progress ? run_showing_progress(cluster, [&] { return run.unfinished; }) : cluster.events.run();

  observe::Result result{
      .platform = cluster.platform().name,
      .selector = cluster.selector,
      .ranks = cluster.size(),
      .nodes = static_cast<int>(std::ranges::count_if(cluster.machine.ranks_on_node, std::identity{})),
      .seed = cluster.machine.is_random() ? std::optional(cluster.machine.seed) : std::nullopt,
      .has_noise = cluster.platform().noise.any(),
      .is_scattered = cluster.machine.is_scattered};
  add_notes(job, run);
  run.profile.add_to(result);
  add_models(run, result);
  report_settings(cluster, environment, result);
  std::ranges::copy(notes_on_idle_settings(job.machine, cluster.machine, cluster.network->had_choice_of_ways()),
                    std::back_inserter(result.notes));
  add_outcome(run, drivers, result);
  add_network(job, cluster, result);
  if (result.completed) run.stages.add_to(result);
  run.computer.add_to(result);
  run.computer.add_inputs_to(result);
  add_inputs(cluster, result);
  cluster.observers.tell(&observe::Observer::report, result);
  if (result.completed) run.computer.save();
  return result;
}

observe::Result simulate(const Job& job, const std::function<void(port::Port&)>& rank_code) {
  host::FunctionHost host(rank_code);
  return simulate(job, host);
}

std::vector<std::string> notes_on_settings(const Job& job) {
  const Environment environment = with_parameter_files(job.environment);
  host::FunctionHost host([](port::Port& /*port*/) {});
  const services::Cluster cluster(machine_for(job), host, options_of(job, environment));
  observe::Result result;
  report_settings(cluster, environment, result);
  return result.notes;
}

std::vector<std::string> notes_on_machine(const Job& job) {
  return notes_on_idle_settings(job.machine, machine_for(job), /*had_choice_of_ways=*/true);
}

std::vector<std::string> notes_on_noise(const Job& job) {
  const platform::Machine machine = machine_for(job);
  if (!machine.platform.noise.any()) return {};
  return {fmt::format("each time is one draw of the noise, from seed {}; try other seeds, or --set noise=null",
                      machine.seed)};
}

}  // namespace mpiemu::sim
