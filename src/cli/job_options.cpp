#include "cli/job_options.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/folding.hpp"
#include "base/parameter_files.hpp"
#include "cli/command.hpp"
#include "platform/mapping.hpp"
#include "platform/scattering.hpp"

namespace mpiemu::cli {
void export_variable(Environment& environment, const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals != std::string::npos) {
    set_variable(environment, text.substr(0, equals), text.substr(equals + 1));
  } else if (const char* const inherited = std::getenv(text.c_str())) {
    set_variable(environment, text, inherited);
  }
}

void add_platform_options(Options& options, platform::MachineRequest& machine) {
  options.value(
      "--platform", "NAME|FILE", machine.platform,
      fmt::format("A shipped platform, a JSON file, or SimGrid's XML or .so (default: {})", machine.platform));
  options.value("--set", "KEY=VALUE", machine.overrides, "Override a platform value, as in network.latency=2us");
  options.flag(
      "--as-smpi", [&machine] { machine.overrides.emplace_back("as_smpi=true"); },
      "Take SMPI's protocol, collectives and network model, with its correction factors");
  options.choice("--allocation", machine.node_choice,
                 {{"compact", platform::NodeChoice::compact}, {"random", platform::NodeChoice::random}},
                 "Give the job neighbouring nodes (default), or scatter it over the machine");
  options.value(
      "--seed", "N",
      [&machine](const std::string& text) { machine.seed = parse_integer(text, 0, platform::most_seed); },
      "Of the platform's noise and of a random allocation (default: 1)");
}

void add_rank_count_option(Options& options, platform::MachineRequest& machine) {
  options.value("-n,--np", "N", machine.ranks, "Number of ranks");
}

void add_placement_options(Options& options, platform::MachineRequest& machine) {
  options.value("--nodes", "N", machine.nodes, "Number of nodes (default: as many as the ranks need)");
  options.value("--ppn", "K", machine.ranks_per_node, "Ranks on each node (default: the platform's)");
  options.value(
      "--map-by", "core|numa|socket|node",
      [&machine](const std::string& text) { platform::apply_map_by(machine, text); },
      "Fill each node core by core (default), or deal ranks round its NUMA domains, its sockets or the nodes; "
      "ppr:N:UNIT puts N on each");
  options.value(
      "--rank-by", "slot|core|UNIT", [&machine](const std::string& text) { platform::apply_rank_by(machine, text); },
      "Number the ranks anew once they have their cores");
  options.value("--rankfile", "FILE", machine.rankfile, "Open MPI's file with each rank's node and cores");
  options.value("--cpus-per-rank", "N", machine.cpus_per_rank,
                "Cores for each rank's threads (default: an equal share of its node's)");
  options.value("--hostfile", "FILE", machine.hostfile, "The nodes to use, one on each line");
  options.flag("--oversubscribe", machine.oversubscribe, "Allow more ranks than cores");
}

void add_machine_options(Options& options, platform::MachineRequest& machine) {
  options.section("Machine");
  add_rank_count_option(options, machine);
  add_platform_options(options, machine);
  add_placement_options(options, machine);
}

void add_selector_options(Options& options, sim::Job& job) {
  options.value("--selector", "NAME|FILE", job.selector,
                "Choose collective algorithms as this library or rules file does (default: the platform's)");
  options.value("--algorithm", "COLL=NAME|ID", job.algorithms,
                "Force an algorithm, as in bcast=pipeline,segsize=8192 or bcast=chain,fanout=2; bcast=as:mpich leaves "
                "it to that selector");
}

void add_model_options(Options& options, sim::Job& job) {
  options.choice(
      "--network", job.network,
      {{"hybrid", network::Mode::hybrid}, {"flow", network::Mode::flow}, {"simgrid", network::Mode::simgrid}},
      "Use the flow solver for bulk transfers (default) or for every message, or use SimGrid's whole engine");
  options.flag("--no-eager", job.no_eager, "Make every standard send wait for its receive");
  options.pair(
      "--mca",
      [&job](const std::string& name, const std::string& value) {
        set_variable(job.environment, "OMPI_MCA_" + name, value);
      },
      "Set an Open MPI parameter, as in --mca btl_vader_eager_limit 8192");
  const auto add_file = [&job](const std::string& file) {
    std::string& list = job.environment["OMPI_MCA_mca_base_envar_file_prefix"];
    if (!list.empty() && list != file)
      warn("as in Open MPI, --tune " + file + " takes the place of " + list + "; to use both, write A,B");
    list = file;
    // Where a command starts from its own environment, the files' variables must still win.
    for (const auto& [name, value] : with_parameter_files({{"OMPI_MCA_mca_base_envar_file_prefix", file}})) {
      const char* const inherited = std::getenv(name.c_str());
      if (!name.starts_with("OMPI_MCA_") && inherited != nullptr && job.environment.contains(name) &&
          job.environment[name] == inherited)
        job.environment.erase(name);
    }
  };
  options.value("--tune", "FILE,...", add_file, "Take Open MPI's parameters and variables from these files");
  options.value(
      "-x", "NAME[=VALUE]", [&job](const std::string& text) { export_variable(job.environment, text); },
      "Set an environment variable, as in -x PAMID_EAGER=8192");
  options.value("--plugin", "FILE", job.plugins,
                "Load models, algorithms, selectors or observers from a shared library");
}

void add_program_options(Options& options, sim::Job& job) {
  const auto set_compute = [&job](const std::string& text) {
    job.measure_compute = text != "none";
    job.compute_file = text == "none" || text == "measured" ? "" : text;
  };
  options.value("--compute", "measured|none|FILE", set_compute,
                "Time the code between MPI calls (default), count it as zero, or reuse saved times");
  options.value(
      "--repeat", "N", [&job](const std::string& text) { job.repeats = static_cast<int>(parse_integer(text, 1, 100)); },
      "Run N times, each with the next seed, combine their compute burst by burst, and give a range");
  options.flag(
      "--no-sampling", [&job] { job.samples = false; },
      "Never run the program in translation, and so leave out its memory traffic");
  options.flag("--exact-polls", job.exact_polls, "Never fast-forward a polling loop that counts its turns");
  options.choice("--isolation", job.isolation, {{"auto", ""}, {"fiber", "fiber"}, {"process", "process"}},
                 "Run the ranks in one process, or each in its own (default: fibers where they are safe)");
  options.value(
      "--stack-size", "SIZE", [&job](const std::string& text) { job.stack_size = parse_size(text); },
      "Each rank's stack, as in 64MiB");
  const auto set_fold_size = [&job](const std::string& text) {
    job.fold_size = parse_size(text);
    if (job.fold_size < folding::least_size) throw Error("the size must be at least {}KiB", folding::least_size >> 10);
  };
  options.value("--fold-memory", "SIZE", set_fold_size,
                "Let larger allocations share their pages; the program's results are then meaningless");
}

void add_job_options(Options& options, sim::Job& job) {
  add_machine_options(options, job.machine);
  options.section("Model");
  add_selector_options(options, job);
  add_program_options(options, job);
  add_model_options(options, job);
}

void set_variable(Environment& environment, const std::string& name, const std::string& value) {
  if (name.empty()) throw Error("the variable has no name");
  environment[name] = value;
}

}  // namespace mpiemu::cli
