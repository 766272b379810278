#pragma once

#include "observe/result.hpp"

namespace mpiemu::report {

// A few plain sentences that follow from a result's details.
std::vector<std::string> findings(const observe::Result& result);

}  // namespace mpiemu::report
