#pragma once

#include <map>

#include "sim/job.hpp"
#include "trace/calls.hpp"
#include "trace/result.hpp"

namespace mpiemu::study {

struct Replay {
  // Calls of one function whose sizes have the same number of bits. Times are summed over all ranks.
  struct Tally {
    Count calls = 0;
    double recorded = 0;
    double predicted = 0;
  };
  trace::Result result;
  Time recorded{};  // from the end of MPI_Init to the end of the last rank's MPI_Finalize
  std::map<std::pair<std::string, int>, Tally> calls;  // only if they are asked for
};

// Runs a trace's calls, without their data, on the job's machine. Throws Error.
Replay replay(sim::Job job, trace::Trace& trace, bool compares_calls = false);

}  // namespace mpiemu::study
