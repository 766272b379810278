#pragma once

#include <string>
#include <string_view>

namespace mpiemu {

// The absolute path of "bin/...", "lib/...", "include/..." or "share/mpiemu/..." in this build or installation.
std::string installed_path(std::string_view relative);

}  // namespace mpiemu
