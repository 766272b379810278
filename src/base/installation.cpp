#include "base/installation.hpp"

#include <dlfcn.h>

#include <filesystem>

namespace mpiemu {

std::string installed_path(std::string_view relative) {
  static const std::filesystem::path root = [] {
    static const char in_this_library = 0;
    Dl_info library{};
    dladdr(&in_this_library, &library);
    return std::filesystem::canonical(library.dli_fname).parent_path().parent_path();
  }();
  return root / relative;
}

}  // namespace mpiemu
