#include "calibrate/this_computer.hpp"

#include "base/error.hpp"
#include "base/installation.hpp"
#include "base/parallel.hpp"
#include "calibrate/readers/tables.hpp"
#include "launch/real_mpi.hpp"
#include "platform/hwloc/import.hpp"

namespace mpiemu::calibrate {
namespace {

using launch::output_of;
using launch::real_program;

// Gives the run this computer's node, and returns how many ranks fill it.
int describe_node(LocalRun& run, Environment& environment) {
  run.overrides = platform::processors_of_this_computer();
  const int cores =
      run.overrides.empty() ? 0 : platform::make_machine({"cluster", run.overrides}, {}).platform.node.cores();
  if (cores >= 2) {
    environment.insert({{"OMPI_MCA_rmaps_base_mapping_policy", "core"},
                        {"OMPI_MCA_hwloc_base_binding_policy", "core:if-supported"},
                        {"HYDRA_BINDING", "core"}});
    return cores;
  }
  // Hardware threads then stand in for cores, which Open MPI refuses unless told.
  const int threads = available_cores();
  if (threads < 2) throw Error("measuring messages needs at least two cores");
  environment.emplace("OMPI_MCA_hwloc_base_use_hwthreads_as_cpus", "1");
  run.overrides = {"node.sockets=1", "node.numa_domains=1", fmt::format("node.cores_per_socket={}", threads)};
  return threads;
}

}  // namespace

LocalRun run_benchmark_here(std::string mpicc, std::string mpirun) {
  LocalRun run;
  Environment environment = process_environment();
  environment.insert({{"OMPI_ALLOW_RUN_AS_ROOT", "1"}, {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"}});
  const int cores = describe_node(run, environment);
  const std::vector<std::string> arguments = {installed_path("share/mpiemu/benchmark/mpiemu-benchmark.c"),
                                              std::to_string(cores), mpicc.empty() ? real_program("mpicc") : "",
                                              mpirun.empty() ? real_program("mpirun") : ""};
  const std::string script = fmt::format(
      R"(d=$(mktemp -d) && trap 'rm -r "$d"' EXIT && {} -O2 "$1" -o "$d/benchmark" && {} -np "$2" "$d/benchmark")",
      mpicc.empty() ? R"("$3")" : std::move(mpicc), mpirun.empty() ? R"("$4")" : std::move(mpirun));
  run.output = output_of(script, arguments, environment);
  const bool is_open_mpi = run.output.find("Open MPI") != std::string::npos;
  run.base = is_open_mpi ? "openmpi-sm" : "cluster";
  run.overrides.emplace_back("nodes=1");
  if (!is_open_mpi) run.overrides.emplace_back("mpi.selector=mpich");
  return run;
}

double time_compute_here() {
  std::vector<std::string> notes;
  const std::string output = output_of(R"("$1" compute)", {installed_path("lib/mpiemu/mpiemu-benchmark")});
  return read_tables(output, "mpiemu-benchmark", {}, notes).at(0).seconds;
}

}  // namespace mpiemu::calibrate
