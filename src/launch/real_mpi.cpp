#include "launch/real_mpi.hpp"

#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/installation.hpp"
#include "base/memory_file.hpp"
#include "base/process.hpp"
#include "launch/executable.hpp"

namespace mpiemu::launch {

namespace fs = std::filesystem;

std::string real_program(const std::string& name) {
  for (const fs::path file : find_on_path(name)) {
    if (std::error_code ignored; !fs::equivalent(file.parent_path(), installed_path("bin"), ignored)) return file;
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
