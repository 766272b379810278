#pragma once

#include <string>
#include <vector>

#include "base/process.hpp"
#include "observe/result.hpp"
#include "sim/job.hpp"

namespace mpiemu::launch {

struct ProgramOptions {
  Output output = Output::standard_output;
  std::string working_directory;     // empty for ours; the job's files are found from ours either way
  std::vector<std::string> wrapper;  // a command to start the program with, such as "gdb --args"
};

// Runs an MPI program, as fibers in a process of its own or as a process for each rank, with `job.environment` set over
// our environment. Throws Error if it cannot be started. If it fails later, the cause has been printed to standard
// error, and the Result is not `completed` and has an exit status other than 0. A signal that ends us is passed on to
// it first.
observe::Result run_program(const sim::Job& job, const std::vector<std::string>& argv,
                            const ProgramOptions& options = {});

// Whether the simulator gave an account of the run, which it does after a deadlock or an abort but not after a crash.
inline bool has_figures(const observe::Result& result) { return result.ranks > 0; }

}  // namespace mpiemu::launch
