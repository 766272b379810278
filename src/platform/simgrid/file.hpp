#pragma once

#include "platform/document.hpp"
#include "platform/platform.hpp"

namespace mpiemu::platform {

// For the topology simgrid. It adds to the notes. Throws Error.
SimGridFile read_simgrid_file(const Field& root, std::vector<std::string>& notes);

}  // namespace mpiemu::platform
