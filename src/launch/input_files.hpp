#pragma once

#include "sim/job.hpp"

// The files that a run is given. Each list has only those that exist.
namespace mpiemu::launch {

// Those of the platform, the plugins, the rules and the library's parameters. Throws Error if one of them cannot be
// followed.
std::vector<std::string> model_files(const sim::Job& job);

// The program, and what its arguments name, also as in --input=FILE.
std::vector<std::string> command_files(const std::vector<std::string>& command, const std::string& directory = "");

// Of an OTF2 archive or its folder, or of a time-independent trace.
std::vector<std::string> trace_files(const std::string& path);

}  // namespace mpiemu::launch
