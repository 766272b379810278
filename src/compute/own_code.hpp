#pragma once

#include <dlfcn.h>
#include <link.h>

#include <string_view>

namespace mpiemu::compute {

// Whether a module is one of mpiemu's libraries, and not the program's.
inline bool is_ours(std::string_view path) { return path.substr(path.rfind('/') + 1).starts_with("libmpiemu"); }
inline bool is_ours(const dl_find_object& module) { return is_ours(module.dlfo_link_map->l_name); }

}  // namespace mpiemu::compute
