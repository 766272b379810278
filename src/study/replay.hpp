#pragma once

#include "host/replay/player.hpp"
#include "observe/result.hpp"
#include "sim/job.hpp"
#include "trace/calls.hpp"

namespace mpiemu::study {

struct Replay {
  observe::Result result;
  Time recorded{};
  std::map<std::pair<std::string, int>, host::CallTally> calls;  // only if they are asked for
};

// Runs a trace's calls, without their data, on the job's machine. Throws Error.
Replay replay(sim::Job job, trace::Trace& trace, bool compares_calls = false);

}  // namespace mpiemu::study
