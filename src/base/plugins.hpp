#pragma once

#include <string>

namespace mpiemu {

// Loads a shared library of ours, whose static objects register what it holds. Throws Error.
void load_module(const std::string& path);

// A function with C linkage of one of our libraries, which is slow to load or rarely needed. Throws Error.
void* load_function(const std::string& library, const char* name);
#define MPIEMU_LOAD(library, function) \
  reinterpret_cast<decltype(&(function))>(::mpiemu::load_function(library, #function))

// The same as load_module() for a user's, unless it was built with other headers than this mpiemu's.
void load_plugin(const std::string& path);

}  // namespace mpiemu
