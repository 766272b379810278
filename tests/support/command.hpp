#pragma once

#include <string>

namespace mpiemu::tests {

struct Outcome {
  int status = 0;  // as a shell reports it: 128 + the signal for a killed command
  std::string out;
  std::string err;
};

// Runs a shell command with the build's programs first on the PATH.
Outcome run_command(const std::string& command, const std::string& input = "");

}  // namespace mpiemu::tests
