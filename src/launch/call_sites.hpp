#pragma once

#include "base/plugins.hpp"
#include "observe/details.hpp"

namespace mpiemu::launch {

// It lies in libmpiemu-call-sites.so, since loading libdw would slow the start of every run.
extern "C" void mpiemu_describe_sites(const std::vector<observe::Details::Site>& sites,
                                      std::vector<std::string>& places);

// For each of the costliest sites, the function that made the call and, in a program built with -g, its file and line.
inline std::vector<std::string> describe_sites(const std::vector<observe::Details::Site>& sites) {
  std::vector<std::string> places;
  MPIEMU_LOAD("libmpiemu-call-sites.so", mpiemu_describe_sites)(sites, places);
  return places;
}

}  // namespace mpiemu::launch
