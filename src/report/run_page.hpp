#pragma once

#include "observe/result.hpp"

namespace mpiemu::report {

// The HTML of a result that has details. `places` says where the first of its call sites lie.
std::string run_page(const observe::Result& result, const std::string& subject, const std::vector<std::string>& places);

}  // namespace mpiemu::report
