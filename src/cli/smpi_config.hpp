#pragma once

#include <string>

#include "sim/job.hpp"

namespace mpiemu::cli {

// Applies one of SimGrid's --cfg settings to a job whose platform is known. Returns false if it has no counterpart
// here, and throws Error if its value is malformed.
bool apply_smpi_setting(sim::Job& job, const std::string& key, const std::string& value);

// Such as "2.5Gf". Throws Error.
double parse_flops(const std::string& text);

}  // namespace mpiemu::cli
