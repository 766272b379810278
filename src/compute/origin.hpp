#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/environment.hpp"

namespace mpiemu::compute {

// All that decided a run's bursts, apart from the machine: by what it is, such as "the variable WORK", its value or a
// checksum.
using Origin = std::map<std::string, std::string>;

// What a run has to go by.
struct Circumstances {
  std::vector<std::string> command;  // the program's path, and its arguments
  std::vector<std::string> given_variables;
  const Environment* environment;
  std::string directory;  // that it starts in
  std::string cores;      // that its ranks have
};

// What the ranks have been seen to use.
struct Inputs {
  std::set<std::string> files;  // absolute
  std::set<std::string> variables;
  std::set<std::string> folders;  // that they list
  bool threads = false;
};

inline constexpr const char* cores_fact = "the cores for each rank's threads";
inline constexpr const char* input_fact = "the standard input";

// Files that were written since `start` are the run's outputs.
Origin origin_of(const Circumstances& run, const Inputs& inputs, std::filesystem::file_time_type start);

std::vector<std::string> files_among(const Origin& origin);

// The first thing that is not as it was, or nothing.
std::optional<std::string> find_change(const Origin& saved, const Circumstances& run);

}  // namespace mpiemu::compute
