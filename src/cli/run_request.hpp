#pragma once

#include "cli/options.hpp"
#include "launch/program.hpp"
#include "sim/job.hpp"

namespace mpiemu::cli {

// One run of a user's program or trace, however it was spelled: "mpiemu run" or "replay", mpirun or smpirun.
struct RunRequest {
  sim::Job job{.machine = {.ranks = 0}};
  Words program;
  launch::ProgramOptions launch;
  std::string json_file;
  std::string report_file;
  bool quiet = false;
};

void add_output_options(Options& options, RunRequest& request);
void add_run_options(Options& options, RunRequest& request);

// Throws Error if an output cannot be written, or would replace something that must stay.
void check_outputs(const RunRequest& request, const Words& subject_files);
// Prints the summary, writes the outputs and returns the exit status.
int report_on(const observe::Result& result, const RunRequest& request);

// Runs the program, reports on it and returns its exit status.
int run_and_report(RunRequest request);

}  // namespace mpiemu::cli
