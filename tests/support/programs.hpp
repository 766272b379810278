#pragma once

#include <gmock/gmock.h>

#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/temporary_folder.hpp"

namespace mpiemu::tests {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// One of tests/programs, quoted for the shell, with a space on each side.
inline std::string program(const std::string& name) { return " '" + build_path("tests/programs/" + name) + "' "; }

// The standard output of a command that must succeed.
inline std::string output_of(const std::string& command) {
  const Outcome outcome = run_command(command);
  EXPECT_EQ(outcome.status, 0) << command << '\n' << outcome.err;
  return outcome.out;
}

// The standard error of a command that must fail.
inline std::string complaint_of(const std::string& command) {
  const Outcome outcome = run_command(command);
  EXPECT_NE(outcome.status, 0) << command;
  return outcome.err;
}

}  // namespace mpiemu::tests
