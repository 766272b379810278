#pragma once

#include <functional>

#include "rank/host.hpp"
#include "sim/job.hpp"
#include "trace/result.hpp"

namespace mpiemu::sim {

// Runs the host's ranks on the job's machine. Throws Error if the job is malformed; a program that fails or
// deadlocks gives a Result that says so.
trace::Result simulate(const Job& job, rank::Host& host);

// The same with a function for each rank's code, for studies and tests. The ranks share this process's globals.
trace::Result simulate(const Job& job, const std::function<void(rank::Port&)>& rank_code);

}  // namespace mpiemu::sim
