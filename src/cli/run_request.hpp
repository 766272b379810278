#pragma once

#include "cli/options.hpp"
#include "launch/program.hpp"
#include "sim/job.hpp"

namespace mpiemu::cli {

// One run of a user's program or trace, however it was spelled: "mpiemu run" or "replay", mpirun, srun or smpirun.
struct RunRequest {
  sim::Job job{.machine = {.ranks = 0}};
  Words program;
  launch::ProgramOptions launch;
  std::string json_file;
  std::string report_file;
  bool quiet = false;
  bool warns_of_notes = false;  // in place of the summary
  bool shows_map = false;
  bool only_places = false;     // the ranks, and runs nothing
  bool is_one_program = false;  // whatever colons its arguments have
  bool appends_output = false;  // to the programs' own files
  Words further_inputs;
  Words notes;
};

inline constexpr const char* several_programs = "the job has several programs";

// Whether it has a number of ranks, or something that one follows from.
bool can_count_ranks(const platform::MachineRequest& machine);

void add_output_options(Options& options, RunRequest& request);
void add_options_beyond_placement(Options& options, RunRequest& request);
void add_run_options(Options& options, RunRequest& request);

// Throws Error if an output cannot be written, or would replace something that must stay.
void check_outputs(const RunRequest& request, const Words& subject_files);
// Prints the summary, writes the outputs and returns the exit status.
int report_on(const observe::Result& result, const RunRequest& request);

// Runs the program and reports on it.
observe::Result run_and_report(RunRequest request);
// The same for the trace that stands in the program's place, if its compute is in flops at so many a second. It returns
// the exit status, and lies in the module of the command replay.
extern "C" int mpiemu_replay(RunRequest& request, double flops);

}  // namespace mpiemu::cli
