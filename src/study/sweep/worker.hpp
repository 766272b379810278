#pragma once

#include "study/sweep/point.hpp"
#include "study/sweep/state_folder.hpp"

namespace mpiemu::study {

struct PointRun {
  observe::Result result;
  SweepPoint::Clock::time_point start;
};

// Runs a point in this process, which is a worker of its own since its descriptors change. Points share the working
// directory, so one that writes a file and reads it too runs while no other does. Throws Error if it fails.
PointRun run_in_worker(const SweepPoint& point, const StateFolder& folder);

}  // namespace mpiemu::study
