#include "launch/real_mpi.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/installation.hpp"
#include "base/text.hpp"
#include "launch/memory_file.hpp"
#include "launch/process.hpp"

namespace mpiemu::launch {

namespace fs = std::filesystem;

std::string real_program(const std::string& name) {
  const char* const path = std::getenv("PATH");
  for (const std::string& folder : split(path == nullptr ? "" : path, ':')) {
    std::error_code ignored;
    const fs::path file = fs::path(folder) / name;
    if (access(file.c_str(), X_OK) == 0 && !fs::equivalent(folder, installed_path("bin"), ignored)) return file;
  }
  throw Error("no real MPI library's {0} is on the PATH; install one, or name it with --{0}", name);
}

std::string output_of(const std::string& command, const std::vector<std::string>& arguments, Environment environment) {
  const MemoryFile output;
  Process process{"/bin/sh", {"sh", "-c", command + " >\"$0\"", output.path()}, std::move(environment)};
  process.argv.insert(process.argv.end(), arguments.begin(), arguments.end());
  if (run_process(process) != 0) throw Error("this failed: {}", command);
  return read_text_file(output.path());
}

}  // namespace mpiemu::launch
