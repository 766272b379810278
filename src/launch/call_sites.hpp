#pragma once

#include "trace/details.hpp"

namespace mpiemu::launch {

// For each of the costliest sites, the function that made the call and, in a program built with -g, its file and line.
std::vector<std::string> describe_sites(const std::vector<trace::Details::Site>& sites);

}  // namespace mpiemu::launch
