#include "base/installation.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "base/error.hpp"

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

void load_plugin(const std::string& path) {
  if (dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL) == nullptr) {
    throw Error("cannot load the plugin: {}", dlerror());
  }
}

}  // namespace mpiemu
