#include "calibrate/this_computer.hpp"

#include <filesystem>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/installation.hpp"
#include "base/parallel.hpp"
#include "calibrate/readers/tables.hpp"
#include "launch/real_mpi.hpp"

namespace mpiemu::calibrate {
namespace {

namespace fs = std::filesystem;
using launch::output_of;
using launch::real_program;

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

}  // namespace mpiemu::calibrate
