#pragma once

#include <optional>
#include <string>
#include <vector>

namespace mpiemu::platform {

struct HostLine {
  std::string name;
  std::optional<int> slots;
  int line = 0;
  std::optional<int> most_slots;
  bool has_colon = false;  // which Open MPI's files never have
};

// Takes Open MPI's "name slots=4", MPICH's and SMPI's "name:4", Slurm's "name*4" and "name[1-4,8],other", and bare
// names. A name that is `known` may be any text. Throws Error with the line.
std::vector<HostLine> read_hostfile(const std::string& path, const std::vector<std::string>& known = {});
std::vector<HostLine> parse_hosts(const std::string& text, const std::string& source,
                                  const std::vector<std::string>& known = {});

// Only Slurm's "name[1-4,8],other", with any repeats. Throws Error.
std::vector<std::string> expand_hosts(const std::string& list);

// Those of a text of that form, each once. It may be empty.
std::vector<std::string> names_in(const std::string& text);

// In Slurm's form, as in node-[0-3,8],other.
std::string list_of_hosts(const std::vector<std::string>& names);

// A host stands once, where it was first named. Each further line is a slot more, and one that says nothing of its
// slots is left without a number.
std::vector<HostLine> merged_as_in_open_mpi(const std::vector<HostLine>& hosts);

}  // namespace mpiemu::platform
