// How far a run's compute can be trusted, and what its notes say of that.

#include <fmt/format.h>

#include "platform/quantity.hpp"
#include "sim/computer.hpp"

namespace mpiemu::sim {
namespace {

constexpr double worth_saying = 0.1;

std::string percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

}  // namespace

// How many times longer compute could take, if it all streamed at a typical core's rate; 0 if memory is no limit.
double Computer::at_stake() const {
  constexpr double typical_rate = 10e9;
  const platform::Node& node = cluster_->platform().node;
  const int ranks = std::ranges::max(cluster_->machine.ranks_on_node);
  const double of_core = std::min(node.core_memory_bandwidth.bytes_per_second,
                                  node.memory_bandwidth.bytes_per_second / std::min(ranks, node.cores_per_socket));
  const bool is_shared = node.memory_bandwidth.limited() && (bursts_->account().has_threads || ranks > 1);
  return is_shared || node.core_memory_bandwidth.limited() ? std::max(typical_rate / of_core, 1.0) : 0;
}

// What they cost the host is known to about a tenth.
double Computer::of_page_faults(const observe::Result& result) const {
  const double taken_out = bursts_->account().for_page_faults / result.ranks * slowdown(0);
  return std::min(taken_out / 10 / static_cast<double>(result.predicted.count()), 1.0);
}

void Computer::add_to(observe::Result& result) {
  result.compute_mode = source_ == port::BurstSource::none                         ? "none"
                        : source_ == port::BurstSource::meter || job_->repeats > 0 ? "measured"
                                                                                   : "reused";
  if (!bursts_ || result.predicted == Time{}) return;
  bursts_->finish();
  // What ranks wait for is mostly the others' compute. Time at the memory owes nothing to the host.
  const double on_cores = bursts_->account().computed / result.ranks * slowdown(0);
  const double share = std::min(1.5 * on_cores / static_cast<double>(result.predicted.count()), 1.0);
  constexpr double best_measurement = 0.01;
  result.uncertainty = std::hypot(share * std::max(bursts_->uncertainty(), best_measurement), of_page_faults(result));
  result.has_threads = inputs_.threads |= bursts_->account().has_threads;
  if (job_->reports_host) result.host_core_rate = bursts_->host_core_rate();
  if (const platform::Platform& platform = cluster_->platform();
      platform.simgrid_file() != nullptr && !platform.compute_flops && share > best_measurement) {
    result.notes.emplace_back(
        "the hosts compute as fast as this computer, whatever their speeds; smpi/host-speed or compute_flops gives its "
        "own");
  }
  add_notes_on_host(result);
  add_notes_on_bursts(result);
}

void Computer::add_notes_on_host(observe::Result& result) const {
  const compute::Bursts::Account& account = bursts_->account();
  const double computed = std::max(account.computed, 1.0);
  const auto mean = [&](double picoseconds) { return from_picoseconds(picoseconds / result.ranks); };

  if (const double of_faults = of_page_faults(result); of_faults > worth_saying && of_faults > result.uncertainty / 2) {
    result.notes.push_back(
        fmt::format("the time may be off by {}, since most of it on this computer went on touching fresh memory",
                    percent(result.uncertainty)));
  } else if (result.uncertainty > worth_saying) {
    result.notes.push_back(fmt::format(
        "this computer was too disturbed to trust the time: it may be off by {}; {}", percent(result.uncertainty),
        job_->repeats == 0 ? "run again when it is quiet, or with --repeat 3" : "run again when it is quiet"));
  }
  if (account.lost > worth_saying * computed && computed > 50e9) {
    result.notes.push_back(
        fmt::format("other processes had this computer's core for {} of the time; that is left out, but not the caches "
                    "that they used",
                    percent(account.lost / (account.lost + computed))));
  }
  if (const Time blocked = mean(account.blocked); blocked > result.predicted / 20 && account.blocked > 5e9) {
    result.notes.push_back(
        fmt::format("a mean rank waited {} for this computer's disks or other programs, which is not modelled",
                    platform::format_time(blocked)));
  }
}

void Computer::add_notes_on_bursts(observe::Result& result) const {
  const compute::Bursts::Account& account = bursts_->account();
  const double computed = std::max(account.computed, 1.0);
  const double share_of_run = to_seconds(result.compute) / to_seconds(result.predicted);

  const auto matters = [&, stake = at_stake()](double share) {
    return share > worth_saying && share * share_of_run * stake > worth_saying / 2 && share * computed * stake > 20e9;
  };
  if (const double unknown = 1 - account.with_traffic / computed; matters(unknown)) {
    result.notes.push_back(
        fmt::format("{} of the compute takes no account of the memory's bandwidth, since {}", percent(unknown),
                    !compute::has_sampler ? "its traffic can be sampled only on x86-64"
                    : !may_sample()       ? "its traffic is not sampled under a wrapper or with --no-sampling"
                    : source_ == port::BurstSource::saved
                        ? "the saved times do not have its traffic"
                        : "its bursts were too short or too rare to sample, or ran in other threads"));
  }
  if (matters(account.guessed / computed)) {
    result.notes.push_back(
        fmt::format("for {} of the compute, the memory traffic is a guess from unlike bursts; a longer run may find it",
                    percent(account.guessed / computed)));
  }
  // Fewer ranks leave something of each other's in the caches.
  constexpr int many_ranks = 64;
  if (const double brief = account.brief / computed * share_of_run;
      brief > worth_saying && result.ranks >= many_ranks) {
    result.notes.push_back(fmt::format(
        "{} of the time is compute in bursts under 100 us, each of which finds this computer's caches filled "
        "by other ranks; the time may be too long by up to that share",
        percent(brief)));
  }
  if (account.estimated / computed * share_of_run > worth_saying) {
    result.notes.push_back(fmt::format(
        "{} of the compute was timed in translation, where an interpreter's own code takes up to three times too long; "
        "--no-sampling avoids that",
        percent(account.estimated / computed)));
  }
  if (account.uneven / computed * share_of_run > 2 * worth_saying && computed > 5e9) {
    result.notes.push_back(fmt::format(
        "for {} of the compute, a rank's threads kept under half of its cores busy; if they take work as it comes, "
        "that is this computer's doing, and the time is too long",
        percent(account.uneven / computed)));
  }
  if (const double ratio = account.computed_anew / computed;
      source_ == port::BurstSource::saved && job_->repeats == 0 && std::abs(account.computed_anew - computed) > 20e9 &&
      (ratio > 2 || ratio < 0.5)) {
    result.notes.push_back(fmt::format(
        "the program computed {:.2g} times as long as in the saved times, so its input may have changed", ratio));
  }
  // More than a few percent of all compute is no host's doing.
  if (account.stood_out < worth_saying * computed &&
      account.stood_out * slowdown(0) > static_cast<double>(result.predicted.count())) {
    result.notes.emplace_back(
        "short bursts stood out more often than this computer's interruptions explain, and were kept; --repeat 3 tells "
        "whether they are the program's");
  }
  if (account.strays > 0) {
    result.notes.push_back(
        fmt::format("{} bursts were not those whose times were saved, and were measured anew", account.strays));
  }
}

}  // namespace mpiemu::sim
