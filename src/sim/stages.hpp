#pragma once

#include <algorithm>
#include <map>
#include <unordered_map>

#include "observe/result.hpp"

namespace mpiemu::sim {

// Divides a run into start-up, the main part and shutdown, each ending when it does for the last rank, and times the
// regions that MPI_Pcontrol marks.
class Stages {
 public:
  // A rank has come out of MPI_Init, or has since loaded more code without having communicated.
  void started(Time now) { started_ = std::max(started_, now); }
  // It has called MPI_Finalize.
  void finished(int rank, Time now) {
    finished_ = std::max(finished_, now);
    if (open_.contains(rank)) control(rank, 0, now);
  }

  // A level above 0 begins its region, and any level ends the last.
  void control(int rank, int level, Time now) {
    Open& open = open_[rank];
    if (open.level > 0) {
      observe::Result::Region& region = regions_[open.level];
      Total& total = open.totals[open.level];
      total = {total.time + (now - open.since), total.entries + 1};
      region = {open.level, std::max(region.time, total.time), std::max(region.entries, total.entries)};
    }
    open.level = level;
    open.since = now;
  }

  void add_to(observe::Result& result) const {
    const Time started = std::min(started_, finished_);
    result.stages = {started, finished_ - started, std::max(result.predicted - finished_, Time{})};
    for (const auto& region : regions_) result.regions.push_back(region.second);
  }

 private:
  struct Total {
    Time time{};
    Count entries = 0;
  };
  struct Open {
    int level = 0;
    Time since{};
    std::map<int, Total> totals;
  };

  Time started_{};
  Time finished_{};
  std::unordered_map<int, Open> open_;  // by rank
  std::map<int, observe::Result::Region> regions_;
};

}  // namespace mpiemu::sim
