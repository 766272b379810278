#include "sim/computer.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "platform/quantity.hpp"
#include "selectors/mca.hpp"

namespace mpiemu::sim {
namespace {

// Less than a queued message is not worth a flow.
constexpr Bytes least_stream = 16 << 10;
// A burst that waits for a sample of its kind looks again this often.
constexpr int looks_for_a_sample = 32;

compute::SavedBursts read_saved(const Job& job, int ranks, const compute::Circumstances& run) {
  compute::SavedBursts saved(job.compute_file, ranks);
  if (job.repeats > 0) {
    std::vector<compute::SavedBursts> others;
    others.reserve(job.repeated_files.size());
    for (const std::string& file : job.repeated_files) others.emplace_back(file, ranks);
    saved.combine(others);
  } else if (const auto change = saved.heading.origin.empty() ? std::nullopt : find_change(saved.heading.origin, run)) {
    throw Error("{} does not hold this run's compute times, since {} has changed; save them again", job.compute_file,
                *change);
  }
  return saved;
}

struct Countdown final : engine::Event {
  Countdown(transport::Processor& waiting, int events) : processor(&waiting), left(events) {}
  void fire() override {
    if (--left == 0) processor->wake();
  }

  transport::Processor* processor;
  int left;
};

std::string percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

}  // namespace

bool is_for_the_program(const std::string& variable) {
  return !transport::is_protocol_variable(variable) && !variable.starts_with(selectors::Mca::prefix);
}

std::string describe_cores(const platform::Machine& machine) {
  std::map<int, int> ranks_with;
  for (int rank = 0; rank < std::ssize(machine.ranks); ++rank) ++ranks_with[machine.cores_per_rank(rank)];
  std::string text;
  for (const auto& [cores, ranks] : ranks_with) text += fmt::format("{}{}x{}", text.empty() ? "" : "+", ranks, cores);
  return text;
}

Computer::Computer(const Job& job, services::Cluster& cluster) : job_(&job), cluster_(&cluster) {
  const platform::Machine& machine = cluster.machine;
  const compute::ComputeModel& model = compute::find_compute_model(machine.platform.compute.model);
  transport::Settings settings(machine.platform.compute, model.parameters, job.environment, cluster.size(),
                               cluster.transport.settings());
  model_ = model.make(settings, machine);
  if (job.compute_file.empty() && !job.measure_compute) return;

  source_ = job.compute_file.empty() ? port::BurstSource::meter : port::BurstSource::saved;
  if (source_ == port::BurstSource::saved || lists_inputs())
    circumstances_ = {job.command, job.given_variables, &job.environment, job.directory, describe_cores(machine)};
  std::erase_if(circumstances_.given_variables, std::not_fn(is_for_the_program));
  std::optional<compute::SavedBursts> saved;
  if (source_ == port::BurstSource::saved) saved = read_saved(job, cluster.size(), circumstances_);
  bursts_.emplace(cluster.size(), machine.platform.node.core_rate, std::move(saved), lists_inputs(), may_sample());
  cluster.time_of_callback = [this](int rank, Address function, double host_picoseconds) {
    return duration(rank, {bursts_->settle_callback(function, host_picoseconds)});
  };
}

engine::Routine Computer::work(transport::Processor& processor, const compute::Bursts::Rank& rank,
                               compute::Burst burst) {
  // The kernel clears each fresh page.
  const int cores =
      std::clamp(static_cast<int>(std::lround(burst.threads)), 1, cluster_->machine.cores_per_rank(rank.number));
  const double faults = double{burst.page_faults} / cores;
  co_await draw_on_memory(processor, rank.number,
                          {from_picoseconds(faults * static_cast<double>(cluster_->platform().node.page_fault.count())),
                           static_cast<Bytes>(faults * compute::small_page), cores});
  int looks = 0;
  for (; looks < looks_for_a_sample && bursts_->find_traffic(rank, burst); ++looks) {
    processor.spend(duration(rank.number, burst) / looks_for_a_sample);
    co_await processor.catch_up();
  }
  const double left = 1 - static_cast<double>(looks) / looks_for_a_sample;
  bursts_->count_with_traffic(burst.traffic != nullptr ? left * burst.host_picoseconds : 0);
  burst.host_picoseconds *= left;
  burst.traffic_factor *= static_cast<float>(left);
  if (burst.traffic == nullptr || left == 0) co_return processor.spend(duration(rank.number, burst));

  burst.host_picoseconds *= burst.warm_share;
  std::vector<compute::Stream> streams;
  const Time rest = model_->divide(rank.number, burst, streams);
  for (const compute::Stream& stream : streams) co_await draw_on_memory(processor, rank.number, stream);
  processor.spend(rest);
}

// Each thread's data lies in its own domain, as it does where the threads touch it first.
engine::Routine Computer::draw_on_memory(transport::Processor& processor, int rank, compute::Stream stream) {
  if (stream.bytes < least_stream || stream.duration == Time{} || !cluster_->platform().node.memory_bandwidth.limited())
    co_return processor.spend(stream.duration);
  co_await processor.catch_up();
  const platform::Machine& machine = cluster_->machine;
  const Rate rate{static_cast<double>(stream.bytes) / to_seconds(stream.duration)};
  Countdown countdown(processor, stream.cores);
  for (int thread = 0; thread < stream.cores; ++thread)
    cluster_->network->use_memory(machine.ranks[rank].node, machine.core_of_thread(rank, thread), stream.bytes, rate,
                                  countdown);
  while (countdown.left > 0) co_await processor.idle();
}

void Computer::used(const port::UsedInput& input, std::span<const char> name) {
  using enum port::UsedInput::Kind;
  if (input.kind != cores) {
    (input.kind == variable ? inputs_.variables : inputs_.files).emplace(name.begin(), name.end());
  } else if (bursts_) {
    inputs_.threads = true;
    bursts_->expect_threads();
  }
}

bool Computer::shares_memory() const {
  return cluster_->platform().node.memory_bandwidth.limited() &&
         (bursts_->account().has_threads || std::ranges::max(cluster_->machine.ranks_on_node) > 1);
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
  add_notes(result);
}

void Computer::add_notes(observe::Result& result) const {
  const compute::Bursts::Account& account = bursts_->account();
  const double computed = std::max(account.computed, 1.0);
  const double share_of_run = to_seconds(result.compute) / to_seconds(result.predicted);
  const auto mean = [&](double picoseconds) { return from_picoseconds(picoseconds / result.ranks); };
  constexpr double worth_saying = 0.1;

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
  if (const double unknown = 1 - account.with_traffic / computed; shares_memory() &&
                                                                  unknown * share_of_run > worth_saying / 2 &&
                                                                  unknown > worth_saying && unknown * computed > 20e9) {
    result.notes.push_back(
        fmt::format("{} of the compute did not share the memory's bandwidth, since {}", percent(unknown),
                    !compute::has_sampler ? "its traffic can be sampled only on x86-64"
                    : !may_sample()       ? "its traffic is not sampled under a wrapper or with --no-sampling"
                    : source_ == port::BurstSource::saved
                        ? "the saved times do not have its traffic"
                        : "its bursts were too short or too rare to sample, or ran in other threads"));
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

void Computer::save() {
  if (!bursts_ || !lists_inputs()) return;
  write_file(job_->saved_compute_file, bursts_->text(origin_of(circumstances_, inputs_, start_)));
}

}  // namespace mpiemu::sim
