#pragma once

#include <string>
#include <vector>

namespace mpiemu::platform {

struct HostLine {
  std::string name;
  int slots = 1;
  int line = 0;
};

// Takes Open MPI's "name slots=4", MPICH's and SMPI's "name:4", and bare names. Throws Error with the line.
std::vector<HostLine> read_hostfile(const std::string& path);

}  // namespace mpiemu::platform
