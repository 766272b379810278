#pragma once

#include <dlfcn.h>

#include "base/error.hpp"
#include "base/installation.hpp"
#include "trace/details.hpp"

namespace mpiemu::launch {

// It lies in libmpiemu-call-sites.so, since loading libdw would slow the start of every run.
extern "C" void mpiemu_describe_sites(const std::vector<trace::Details::Site>& sites, std::vector<std::string>& places);

// For each of the costliest sites, the function that made the call and, in a program built with -g, its file and line.
inline std::vector<std::string> describe_sites(const std::vector<trace::Details::Site>& sites) {
  void* const module = dlopen(installed_path("lib/libmpiemu-call-sites.so").c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (module == nullptr) throw Error("cannot load the reader of call sites: {}", dlerror());
  std::vector<std::string> places;
  reinterpret_cast<decltype(&mpiemu_describe_sites)>(dlsym(module, "mpiemu_describe_sites"))(sites, places);
  return places;
}

}  // namespace mpiemu::launch
