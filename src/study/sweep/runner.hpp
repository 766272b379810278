#pragma once

#include "observe/result.hpp"
#include "study/collective_case.hpp"
#include "study/sweep/plan.hpp"

namespace mpiemu::study {

// Runs a sweep's points, and keeps each one's result in a folder. That lets an interrupted sweep go on, and lets shards
// on several computers share the work and the compute times. All throw Error.
class SweepRunner {
 public:
  struct Shard {
    std::size_t index = 0;
    std::size_t count = 1;
  };

  // The program may be a trace. An empty folder's name is made from the study.
  SweepRunner(const SweepPlan& plan, sim::Job job, std::vector<std::string> program, const std::string& folder);

  // The shard's points that have no result yet, or that failed. One that fails now is marked, and the others go on.
  void run(Shard shard, int width, const OnProgress& on_progress);
  // By point; nothing for one that has yet to run.
  std::vector<std::optional<observe::Result>> results() const;

  const std::string& folder() const { return folder_; }
  void remove_folder() const;

 private:
  std::string signature() const;
  std::string point_file(std::size_t point) const;
  std::optional<observe::Result> result_of(std::size_t point) const;
  bool reuses_compute() const;
  std::string compute_file(const sim::Job& job, bool has_threads) const;
  std::optional<std::string> saved_compute(const sim::Job& job) const;
  sim::Job with_compute(sim::Job job) const;
  observe::Result run_once(const sim::Job& job) const;

  const SweepPlan& plan_;
  sim::Job job_;
  std::vector<std::string> program_;
  bool is_trace_;
  std::string folder_;
};

}  // namespace mpiemu::study
