// mpirun and mpiexec: "mpiemu run", with the spellings of Open MPI and MPICH.
#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

#include "base/memory_file.hpp"
#include "base/numbers.hpp"
#include "cli/command.hpp"
#include "cli/job_options.hpp"
#include "cli/run_request.hpp"

namespace mpiemu::cli {
namespace {

class Mpirun : public Command {
 public:
  void declare(Options& options) override {
    request_.job.machine.reads_hosts_as_open_mpi = true;
    add_run_options(options, request_);
    options.section("Open MPI's and MPICH's spellings");
    declare_placement(options);
    declare_environment(options);
    declare_harmless(options);
  }

  int run() override {
    const Words& program = request_.program;
    const auto starts_another = [](const std::string& word, const std::string& next) {
      return word == ":" && (next == "-n" || next == "-np" || next == "--np");
    };
    if (std::ranges::adjacent_find(program, starts_another) != program.end()) {
      throw Error("running several programs in one job, with ':' between them, is not supported");
    }
    platform::MachineRequest& machine = request_.job.machine;
    if (!machine.cpus_per_rank) machine.cpus_per_rank = bound_cores_;
    if (hosts_.empty()) return run_and_report(request_);

    if (!machine.hostfile.empty()) throw Error("give either a list of hosts or a host file, not both");
    const MemoryFile hostfile(hosts_);
    machine.hostfile = hostfile.path();
    machine.reads_hosts_as_open_mpi = false;
    return run_and_report(request_);
  }

 private:
  void declare_placement(Options& options) {
    platform::MachineRequest& machine = request_.job.machine;
    options.value("-c", "N", machine.ranks, "The same as -np");
    options.value("-N,--npernode,--perhost", "K", machine.ranks_per_node, "The same as --ppn");
    options.flag("--pernode", [&machine] { machine.ranks_per_node = 1; }, "The same as --ppn 1");
    options.flag("--bynode", [&machine] { machine.map_by = platform::MapBy::node; }, "The same as --map-by node");
    options.value("--cpus-per-proc", "N", machine.cpus_per_rank, "The same as --cpus-per-rank");
    options.value("--machinefile,--default-hostfile", "FILE", machine.hostfile, "The same as --hostfile");
    const auto set_file = [&machine](const std::string& file) {
      machine.hostfile = file;
      machine.reads_hosts_as_open_mpi = false;
    };
    options.value("-f", "FILE", set_file, "MPICH's host file, in which a bare name is one slot");
    options.value(
        "-H,--host,--hosts", "A,B:SLOTS,...", [this](const std::string& list) { hosts_ += list + '\n'; },
        "The nodes to use");
    options.value(
        "--bind-to", "core|none", [this](const std::string& unit) { bind_to(unit); },
        "Keep a rank's threads on its own core, or let them spread (default)");
    options.flag("--bind-to-core", [this] { bind_to("core"); }, "");
    options.flag("--bind-to-none", [this] { bind_to("none"); }, "");
  }

  // After a colon, MPICH takes a number of cores and Open MPI a qualifier.
  void bind_to(const std::string& text) {
    const Words parts = split(boost::to_lower_copy(text), ':');
    bound_cores_.reset();
    if (parts[0] == "core" || parts[0] == "hwthread") {
      bound_cores_ = parse_number(parts.back()) ? static_cast<int>(parse_integer(parts.back(), 1)) : 1;
    } else if (parts[0] != "none") {
      warn("--bind-to " + text + " has no counterpart here, and is ignored");
    }
  }

  void declare_environment(Options& options) {
    Environment& environment = request_.job.environment;
    const auto set_with = [&environment](const char* prefix) {
      return [&environment, prefix](const std::string& name, const std::string& value) {
        set_variable(environment, prefix + name, value);
      };
    };
    options.pair("--genv,--env", set_with(""), "Set an environment variable");
    options.pair("--gmca,--omca,--gomca", set_with("OMPI_MCA_"), "The same as --mca");
    options.pair("--prtemca,--gprtemca", set_with("PRTE_MCA_"), "");
    options.pair("--pmixmca,--gpmixmca", set_with("PMIX_MCA_"), "");
    options.value(
        "--am", "FILE",
        [set_with](const std::string& file) { set_with("OMPI_MCA_")("mca_base_param_file_prefix", file); }, "");
    options.value("--wdir,--wd", "FOLDER", request_.launch.working_directory, "Start the program in this folder");
  }

  static void declare_harmless(Options& options) {
    // These ask for what is so here anyway.
    for (const char* name : {"--allow-run-as-root", "--byslot", "--envall", "--genvall"}) options.flag(name, [] {}, "");

    const auto ignored = [](const std::string& name) { warn(name + " has no counterpart here, and is ignored"); };
    for (const char* name : {"--tag-output", "--prepend-rank", "-l", "--timestamp-output", "--bind-to-socket",
                             "--display-map", "--report-bindings", "--use-hwthread-cpus", "--verbose", "-v"}) {
      options.flag(name, [=] { ignored(name); }, "");
    }
    for (const char* name :
         {"--rank-by", "--timeout", "--envlist", "--genvlist", "--iface", "--launcher", "--prefix"}) {
      options.value(name, "", [=](const std::string&) { ignored(name); }, "");
    }
    options.footer("Options that only steer a real launcher, such as --prefix, get a warning and do nothing.");
  }

  RunRequest request_;
  std::optional<int> bound_cores_;
  std::string hosts_;  // as the text of a host file
};

}  // namespace
}  // namespace mpiemu::cli

int main(int argc, char** argv) {
  mpiemu::cli::Mpirun command;
  return mpiemu::cli::execute(command, "mpirun", "Run an MPI program on a simulated machine and predict its time",
                              {argv + 1, argv + argc});
}
