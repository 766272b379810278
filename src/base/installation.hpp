#pragma once

#include <string>
#include <string_view>

namespace mpiemu {

// The absolute path of "bin/...", "lib/...", "include/..." or "share/mpiemu/..." in this build or installation.
std::string installed_path(std::string_view relative);

// Loads a shared library whose static objects register its algorithms, selectors or protocol models.
void load_plugin(const std::string& path);

}  // namespace mpiemu
