#pragma once

#include <dlfcn.h>
#include <link.h>

#include <string_view>

namespace mpiemu::compute {

// Whether a module is one of mpiemu's libraries, and not the program's.
inline bool is_ours(const dl_find_object& module) {
  return std::string_view(module.dlfo_link_map->l_name).find("/libmpiemu") != std::string_view::npos;
}

}  // namespace mpiemu::compute
