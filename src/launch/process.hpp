#pragma once

#include <string>
#include <vector>

#include "base/environment.hpp"
#include "launch/program.hpp"

namespace mpiemu::launch {

struct Process {
  std::string path;
  std::vector<std::string> argv;
  Environment environment;
  std::string working_directory;
  Output output = Output::standard_output;
};

// Runs a process that cannot outlive us, and returns waitpid's status. A signal that would end us goes to the process,
// and ends us once that has ended. Throws Error if it cannot be started.
int run_process(const Process& process);

// Has a process with this environment load a library of that folder before all others.
void preload(Environment& environment, const std::string& folder, const std::string& library);

}  // namespace mpiemu::launch
