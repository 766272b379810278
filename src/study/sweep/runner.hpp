#pragma once

#include "study/collective_case.hpp"
#include "study/sweep/first_version.hpp"
#include "study/sweep/state_folder.hpp"

namespace mpiemu::study {

// Runs a sweep's points, and keeps each one's result in a folder. That lets an interrupted sweep go on, and lets shards
// on several computers share the work and the compute times. All throw Error.
class SweepRunner {
 public:
  struct Stored {
    std::optional<observe::Result> result;
    std::vector<std::string> inputs;  // the files that it rests on
    std::string change;               // if there is none that still holds: what has changed since there was

    bool is_done() const { return result && result->completed; }
  };

  // The program may be a trace. An empty folder's name is made from the study.
  SweepRunner(const SweepPlan& plan, SweepPoint study, const std::string& folder);

  // By point.
  std::vector<Stored> stored() const;
  // One that fails is marked, and the others go on.
  void run(const std::vector<std::size_t>& points, int width, const OnProgress& on_progress) const;

  StateFolder& folder() { return folder_; }

 private:
  SweepPoint point_at(std::size_t point) const;
  bool reuses_compute() const;
  std::optional<std::string> saved_compute(const SweepPoint& point) const;
  SweepPoint with_compute(SweepPoint point) const;
  void add_notes_on_variables(const SweepPoint& run, observe::Result& result) const;
  void keep(std::size_t point, observe::Result result, SweepPoint::Clock::time_point start) const;

  const SweepPlan& plan_;
  SweepPoint study_;
  StateFolder folder_;
  std::optional<FirstVersionFolder> first_version_;
};

}  // namespace mpiemu::study
