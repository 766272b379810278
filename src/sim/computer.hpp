#pragma once

#include "compute/bursts.hpp"
#include "engine/routine.hpp"
#include "services/client.hpp"
#include "sim/engine_cores.hpp"
#include "sim/job.hpp"

namespace mpiemu::sim {

// The compute of one run: where its bursts come from, what they take on the simulated cores, and how far to trust that.
class Computer {
 public:
  // Throws Error for a malformed setting, or for saved bursts that are not this run's.
  Computer(const Job& job, services::Cluster& cluster);

  port::BurstSource source() const { return source_; }
  bool lists_inputs() const { return saves() || job_->reports_inputs; }
  bool may_sample() const { return job_->samples; }
  // Only if there is a source.
  compute::Bursts& bursts() { return *bursts_; }

  double slowdown(int rank) const { return model_->slowdown(rank) * (bursts_ ? bursts_->scale() : 1); }
  Time duration(int rank, const compute::Burst& burst) {
    return burst.host_picoseconds > 0 ? model_->duration(rank, burst) : Time{};
  }
  Time duration_of(int rank, const port::Compute& given) {
    return duration(rank,
                    {given.is_start ? bursts_->settle_start(rank, given.host_picoseconds) : given.host_picoseconds});
  }
  Time duration_of(int rank, const port::Flops& flops);
  // Null unless compute has to go through SimGrid's engine.
  EngineCores* engine_cores() { return engine_cores_ ? &*engine_cores_ : nullptr; }
  // Processor::spend, or else that.
  engine::Routine spend(transport::Processor& processor, int rank, Time duration, int threads = 1);
  // Throws RankError.
  double answer(int rank, const port::AskHost& asked);
  // Takes a processor through a long burst, which shares the memory's bandwidth with whatever else goes on.
  engine::Routine work(transport::Processor& processor, const compute::Bursts::Rank& rank, compute::Burst burst);

  void used(const port::UsedInput& input, std::span<const char> name);
  void add_to(observe::Result& result);
  void add_inputs_to(observe::Result& result) const;
  void save();

 private:
  bool saves() const { return !job_->saved_compute_file.empty(); }
  engine::Routine spend_in_engine(transport::Processor& processor, int rank, Time duration, int threads);
  engine::Routine draw_on_memory(transport::Processor& processor, int rank, compute::Stream stream);
  void add_notes_on_host(observe::Result& result) const;
  void add_notes_on_bursts(observe::Result& result) const;
  double of_page_faults(const observe::Result& result) const;
  double at_stake() const;

  const Job* job_;
  services::Cluster* cluster_;
  compute::Circumstances circumstances_;
  std::filesystem::file_time_type start_ = std::filesystem::file_time_type::clock::now();
  std::unique_ptr<compute::Model> model_;
  port::BurstSource source_ = port::BurstSource::none;
  std::optional<compute::Bursts> bursts_;
  compute::Inputs inputs_;
  std::optional<EngineCores> engine_cores_;
  std::vector<double> sharers_;  // by rank, once any counts flops
};

// How many cores the ranks have for their threads, as saved bursts record it.
std::string describe_cores(const platform::Machine& machine);

}  // namespace mpiemu::sim
