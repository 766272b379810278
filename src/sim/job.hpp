#pragma once

#include "base/environment.hpp"
#include "network/network.hpp"
#include "platform/machine.hpp"

namespace mpiemu::sim {

// Everything that decides a run, apart from the program.
struct Job {
  platform::MachineRequest machine;
  std::string selector;                 // empty for the platform's own
  std::vector<std::string> algorithms;  // COLLECTIVE=NAME|ID[,segsize=BYTES][,fanout=F]
  bool measure_compute = true;
  network::Mode network = network::Mode::hybrid;
  bool no_eager = false;  // every standard send waits for its receive
  Bytes stack_size = 0;   // 0 for the host's default
  std::string isolation;  // fiber or process; empty leaves it to the program
  Bytes fold_size = 0;    // allocations above it hold no data; 0 for none
  std::vector<std::string> plugins;
  std::string compute_file;  // compute times to use in place of measuring them
  // What to write, if anything.
  std::string traffic_file;
  std::string saved_compute_file;
  std::string trace_folder;
  std::string timeline_file;
  bool wants_details = false;
  bool shows_progress = false;
  Environment environment;

  int repeats = 0;           // runs that only measure compute, before the one that counts
  bool exact_polls = false;  // a loop that counts its turns is never fast-forwarded
  bool samples = true;       // memory traffic
  // The launcher's, for saved compute.
  std::vector<std::string> command;
  std::vector<std::string> given_variables;
  std::string directory;
  std::vector<std::string> repeated_files;  // to combine with compute_file
  bool reports_host = false;
  bool reports_inputs = false;       // what the ranks read
  bool checks_saved_compute = true;  // a sweep does that itself
  std::string text_trace_file;       // to write as SimGrid's time-independent trace
};

// Loads the job's plugins, sizes its platform and chooses its transports. Throws Error.
platform::Machine machine_for(const Job& job);

}  // namespace mpiemu::sim
