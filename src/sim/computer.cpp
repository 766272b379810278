#include "sim/computer.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/file_log.hpp"
#include "base/files.hpp"
#include "sim/countdown.hpp"
#include "sim/settings_report.hpp"

namespace mpiemu::sim {
namespace {

// Less than a queued message is not worth a flow.
constexpr Bytes least_stream = 16 << 10;
// A burst that waits for a sample of its kind looks again this often, and gives up sooner if another kind will do.
constexpr int looks_for_a_sample = 32;
constexpr int looks_for_a_better_sample = 8;

compute::SavedBursts read_saved(const Job& job, int ranks, const compute::Circumstances& run) {
  compute::SavedBursts saved(job.compute_file, ranks);
  if (job.repeats > 0) {
    std::vector<compute::SavedBursts> others;
    others.reserve(job.repeated_files.size());
    for (const std::string& file : job.repeated_files) others.emplace_back(file, ranks);
    saved.combine(others);
  } else if (const auto change = saved.heading.origin.empty() || !job.checks_saved_compute
                                     ? std::nullopt
                                     : find_change(saved.heading.origin, run)) {
    throw Error("{} does not hold this run's compute times, since {} has changed; save them again", job.compute_file,
                *change);
  }
  return saved;
}

}  // namespace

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
  if (network::Cores* const cores = cluster.network->cores()) engine_cores_.emplace(*cores, machine);
  if (job.compute_file.empty() && !job.measure_compute) return;
  if (!machine.platform.counts_compute) {
    if (saves() || !job.compute_file.empty())
      throw Error("{} counts no compute, so there is none to save or reuse; give --compute none",
                  machine.platform.name);
    cluster.notes["counts_compute"] = "compute is not counted, as smpi/simulate-computation or counts_compute asks";
    return;
  }

  source_ = job.compute_file.empty() ? port::BurstSource::meter : port::BurstSource::saved;
  if (source_ == port::BurstSource::saved || saves())
    circumstances_ = {job.command, job.given_variables, &job.environment, job.directory, describe_cores(machine)};
  std::erase_if(circumstances_.given_variables, std::not_fn(is_for_the_program));
  std::optional<compute::SavedBursts> saved;
  if (source_ == port::BurstSource::saved) saved = read_saved(job, cluster.size(), circumstances_);
  bursts_.emplace(cluster.size(), machine.platform.node.core_rate, std::move(saved), saves(), may_sample());
  cluster.time_of_callback = [this](int rank, Address function, double host_picoseconds) {
    return duration(rank, {bursts_->settle_callback(function, host_picoseconds)});
  };
}

Time Computer::duration_of(int rank, const port::Flops& flops) {
  const platform::Machine& machine = cluster_->machine;
  if (sharers_.empty()) sharers_ = core_sharers(machine);
  const double seconds = flops.count * sharers_[rank] / machine.platform.flops_of(machine.ranks[rank].node);
  if (seconds > to_seconds(Time::max()) / 2) engine::EventQueue::refuse_time();
  return from_seconds(seconds);
}

engine::Routine Computer::spend(transport::Processor& processor, int rank, Time duration, int threads) {
  if (engine_cores_ && duration > Time{}) return spend_in_engine(processor, rank, duration, threads);
  processor.spend(duration);
  return {};
}

engine::Routine Computer::spend_in_engine(transport::Processor& processor, int rank, Time duration, int threads) {
  co_await processor.catch_up();
  const Time start = processor.clock();
  co_await engine_cores_->execute(processor, rank, duration, threads);
  processor.count_work_since(start);
}

double Computer::answer(int rank, const port::AskHost& asked) {
  const platform::Platform& platform = cluster_->platform();
  const int node = cluster_->machine.ranks[rank].node;
  double figure = NAN;
  if (engine_cores_) {
    figure = engine_cores_->ask(rank, asked.question, asked.state);
  } else if (asked.state == 0 && asked.question != HostQuestion::joules) {
    figure = asks_for_a_speed(asked.question) ? platform.flops_of(node)
                                              : static_cast<double>(asked.question == HostQuestion::states);
  }
  if (std::isnan(figure)) {
    throw RankError(
        "{} has no {}", platform.node_name(node),
        asked.question == HostQuestion::joules ? "figures for power" : fmt::format("pstate {}", asked.state));
  }
  return figure;
}

engine::Routine Computer::work(transport::Processor& processor, const compute::Bursts::Rank& rank,
                               compute::Burst burst) {
  // The kernel clears each fresh page.
  const int cores = burst.busy_cores(cluster_->machine.cores_per_rank(rank.number));
  const double faults = double{burst.page_faults} / cores;
  co_await draw_on_memory(processor, rank.number,
                          {from_picoseconds(faults * static_cast<double>(cluster_->platform().node.page_fault.count())),
                           static_cast<Bytes>(faults * compute::small_page), cores});
  Time waited{};
  for (int looks = 0; bursts_->find_traffic(rank, burst) &&
                      looks < (burst.traffic == nullptr ? looks_for_a_sample : looks_for_a_better_sample);
       ++looks) {
    const Time step = duration(rank.number, burst) / looks_for_a_sample;
    waited += step;
    co_await spend(processor, rank.number, step, cores);
    co_await processor.catch_up();
  }
  if (burst.traffic == nullptr)
    co_return co_await spend(processor, rank.number, duration(rank.number, burst) - waited, cores);

  bursts_->count_with_traffic(burst);
  burst.host_picoseconds *= burst.warm_share;
  std::vector<compute::Stream> streams;
  // The wait counts as the part without traffic, and beyond that the bytes have less time.
  Time rest = model_->divide(rank.number, burst, streams) - waited;
  for (compute::Stream& stream : streams) {
    const Time made_up = std::clamp(-rest, Time{}, stream.duration * 3 / 4);
    stream.duration -= made_up;
    rest += made_up;
    co_await draw_on_memory(processor, rank.number, stream);
  }
  co_await spend(processor, rank.number, std::max(rest, Time{}), cores);
}

// Each thread's data lies in its own domain, as it does where the threads touch it first.
engine::Routine Computer::draw_on_memory(transport::Processor& processor, int rank, compute::Stream stream) {
  if (stream.bytes < least_stream || stream.duration == Time{} || !cluster_->platform().node.memory_bandwidth.limited())
    co_return co_await spend(processor, rank, stream.duration, stream.cores);
  co_await processor.catch_up();
  const platform::Machine& machine = cluster_->machine;
  const Rate rate{static_cast<double>(stream.bytes) / to_seconds(stream.duration)};
  const Time start = processor.clock();
  Countdown countdown(processor, stream.cores);
  for (int thread = 0; thread < stream.cores; ++thread)
    cluster_->network->use_memory(machine.ranks[rank].node, machine.core_of_thread(rank, thread), stream.bytes, rate,
                                  countdown);
  if (engine_cores_) {
    co_await engine_cores_->execute(processor, rank, stream.duration, stream.cores);
    co_await engine_cores_->stall(processor, rank, stream.cores, countdown);
  }
  while (countdown.left > 0) co_await processor.idle();
  processor.count_work_since(start);
}

void Computer::used(const port::UsedInput& input, std::span<const char> name) {
  if (input.kind == port::UsedInput::Kind::variable) {
    inputs_.variables.emplace(name.begin(), name.end());
  } else if (bursts_) {
    inputs_.threads = true;
    bursts_->expect_threads();
  }
}

void Computer::add_inputs_to(observe::Result& result) const {
  if (job_->reports_inputs) result.variables_read.assign(inputs_.variables.begin(), inputs_.variables.end());
}

void Computer::save() {
  if (!bursts_ || !saves()) return;
  if (const auto log = job_->environment.find(file_log_variable); log != job_->environment.end())
    inputs_.files = UsedFiles::from_log(log->second).inputs();
  write_file(job_->saved_compute_file, bursts_->text(origin_of(circumstances_, inputs_, start_)));
}

}  // namespace mpiemu::sim
