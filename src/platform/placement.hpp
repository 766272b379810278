#pragma once

#include "platform/machine.hpp"

namespace mpiemu::platform {

// Where each rank runs, on a platform with room for `most` nodes. Throws Error if the job does not fit.
std::vector<Location> place_ranks(const MachineRequest& request, const Platform& platform, int most,
                                  std::vector<std::string>& notes);

}  // namespace mpiemu::platform
