#include "base/plugins.hpp"

#include <dlfcn.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/installation.hpp"

namespace mpiemu {

void load_module(const std::string& path) {
  if (dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL) == nullptr) {
    throw Error("cannot load the plugin: {}", dlerror());
  }
}

void* load_function(const std::string& library, const char* name) {
  void* const loaded = dlopen(installed_path("lib/" + library).c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (loaded == nullptr) throw Error("cannot load a part of mpiemu: {}", dlerror());
  return dlsym(loaded, name);
}

// Loading runs a plugin's constructors, so the stamp that the headers left in it is looked for in the file.
void load_plugin(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw Error("cannot load the plugin {}: {}", path, std::strerror(errno));
  std::ostringstream content;
  if (std::filesystem::is_regular_file(path)) content << file.rdbuf();
  const std::string stamp = read_text_file(installed_path("share/mpiemu/plugin-stamp.txt"));
  if (content.view().find(stamp) == std::string_view::npos) {
    throw Error("cannot load the plugin {}: it was not built for this version of mpiemu; build it with 'mpiemu plugin'",
                path);
  }
  load_module(path);
}

}  // namespace mpiemu
