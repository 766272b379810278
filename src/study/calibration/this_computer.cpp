#include "study/calibration/this_computer.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/installation.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "launch/memory_file.hpp"
#include "launch/process.hpp"
#include "study/measured/tables.hpp"

namespace mpiemu::study {
namespace {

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

// The arguments reach the command as $1, $2 and so on, and so stay text.
std::string output_of(const std::string& command, const std::vector<std::string>& arguments,
                      Environment environment = process_environment()) {
  const launch::MemoryFile output;
  launch::Process process{"/bin/sh", {"sh", "-c", command + " >\"$0\"", output.path()}, std::move(environment)};
  process.argv.insert(process.argv.end(), arguments.begin(), arguments.end());
  if (launch::run_process(process) != 0) throw Error("this failed: {}", command);
  return read_text_file(output.path());
}

int count_sockets() {
  std::set<std::string> packages;
  for (int cpu = 0;; ++cpu) {
    const std::string file = fmt::format("/sys/devices/system/cpu/cpu{}/topology/physical_package_id", cpu);
    if (!fs::exists(file)) return std::max(static_cast<int>(packages.size()), 1);
    packages.insert(read_text_file(file));
  }
}

}  // namespace

LocalRun run_benchmark_here(std::string mpicc, std::string mpirun) {
  const int cores = available_cores();
  if (cores < 2) throw Error("measuring messages needs at least two cores");
  Environment environment = process_environment();
  // Open MPI refuses root, and more ranks than it counts cores, unless told otherwise.
  environment.insert({{"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                      {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
                      {"OMPI_MCA_hwloc_base_use_hwthreads_as_cpus", "1"}});
  const std::vector<std::string> arguments = {installed_path("share/mpiemu/benchmark/mpiemu-benchmark.c"),
                                              std::to_string(cores), mpicc.empty() ? real_program("mpicc") : "",
                                              mpirun.empty() ? real_program("mpirun") : ""};
  const std::string script = fmt::format(
      R"(d=$(mktemp -d) && trap 'rm -r "$d"' EXIT && {} -O2 "$1" -o "$d/benchmark" && {} -np "$2" "$d/benchmark")",
      mpicc.empty() ? R"("$3")" : std::move(mpicc), mpirun.empty() ? R"("$4")" : std::move(mpirun));
  LocalRun run{output_of(script, arguments, environment)};
  const bool is_open_mpi = run.output.find("Open MPI") != std::string::npos;
  const int sockets = std::min(count_sockets(), cores);
  run.base = is_open_mpi ? "openmpi-sm" : "cluster";
  run.overrides = {"nodes=1", fmt::format("node.sockets={}", sockets),
                   fmt::format("node.cores_per_socket={}", (cores + sockets - 1) / sockets)};
  if (!is_open_mpi) run.overrides.emplace_back("mpi.selector=mpich");
  return run;
}

double time_compute_here() {
  std::vector<std::string> notes;
  const std::string output = output_of(R"("$1")", {installed_path("lib/mpiemu/mpiemu-benchmark")});
  return read_tables(output, "mpiemu-benchmark", {}, notes).at(0).seconds;
}

}  // namespace mpiemu::study
