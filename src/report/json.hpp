#pragma once

#include <string>

#include "trace/result.hpp"

namespace mpiemu::report {

// The result as users store it. docs/commands.md lists the keys.
std::string json(const trace::Result& result);

}  // namespace mpiemu::report
