#pragma once

#include <string>

#include "trace/result.hpp"

namespace mpiemu::report {

// The few lines that follow a run on standard error.
std::string summary(const trace::Result& result);

}  // namespace mpiemu::report
