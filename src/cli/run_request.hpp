#pragma once

#include "cli/options.hpp"
#include "launch/program.hpp"
#include "sim/job.hpp"

namespace mpiemu::cli {

// One run of a user's program, however it was spelled: "mpiemu run", mpirun or smpirun.
struct RunRequest {
  sim::Job job{.machine = {.ranks = 0}};
  Words program;
  launch::ProgramOptions launch;
  std::string json_file;
  bool quiet = false;
};

void add_run_options(Options& options, RunRequest& request);

// Runs the program, reports on it and returns its exit status.
int run_and_report(RunRequest request);

}  // namespace mpiemu::cli
