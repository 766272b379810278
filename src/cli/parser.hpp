#pragma once

#include "cli/options.hpp"

namespace mpiemu::cli {

enum class Parsed : std::uint8_t {
  ready,     // the handlers have been called, in the order of the command line
  answered,  // the user asked for the help or the version, which has been printed
};

// Throws Error for a malformed command line.
Parsed parse(const Options& options, const std::string& command, const std::string& summary, const Words& arguments);

std::string version_line();

}  // namespace mpiemu::cli
