#pragma once

#include "trace/calls.hpp"

namespace mpiemu::trace {

// A trace as SimGrid's "smpirun -trace-ti" writes it: a list of files, one for each rank, or one file of all ranks'
// actions. Its compute is in flops, of which a core of speed 1 does `flops` in a second.
std::unique_ptr<Trace> open_time_independent(const std::string& path, double flops);

}  // namespace mpiemu::trace
