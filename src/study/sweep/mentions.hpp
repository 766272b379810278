#pragma once

#include "compute/origin.hpp"

namespace mpiemu::study {

// What a shell or an interpreter reads goes unseen. So what a command's arguments and scripts name is taken for read:
// variables as in $N or "WORK", and files.
void add_mentions(const std::vector<std::string>& command, compute::Inputs& inputs);

}  // namespace mpiemu::study
