// mpirun and mpiexec: "mpiemu run", with the spellings of Open MPI and MPICH.
#include <algorithm>

#include "base/memory_file.hpp"
#include "cli/command.hpp"
#include "cli/job_options.hpp"
#include "cli/run_request.hpp"

namespace mpiemu::cli {
namespace {

class Mpirun : public Command {
 public:
  void declare(Options& options) override {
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
    if (hosts_.empty()) return run_and_report(request_);

    if (!request_.job.machine.hostfile.empty()) throw Error("give either a list of hosts or a host file, not both");
    const MemoryFile hostfile(hosts_);
    request_.job.machine.hostfile = hostfile.path();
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
    options.value("-f,--machinefile", "FILE", machine.hostfile, "The same as --hostfile");
    const auto add_hosts = [this](const std::string& list) {
      for (const std::string& host : split(list, ',')) hosts_ += host + '\n';
    };
    options.value("-H,--host,--hosts", "A,B:SLOTS,...", add_hosts, "The nodes to use");
  }

  void declare_environment(Options& options) {
    Environment& environment = request_.job.environment;
    const auto set_with = [&environment](const char* prefix) {
      return [&environment, prefix](const std::string& name, const std::string& value) {
        set_variable(environment, prefix + name, value);
      };
    };
    options.pair("--genv,--env", set_with(""), "Set an environment variable");
    options.pair("--gmca", set_with("OMPI_MCA_"), "The same as --mca");
    options.value("--wdir,--wd", "FOLDER", request_.launch.working_directory, "Start the program in this folder");
  }

  // These steer a real launcher, or ask for what is so here anyway.
  static void declare_harmless(Options& options) {
    const Words flags = {"--allow-run-as-root",
                         "--bind-to-core",
                         "--bind-to-none",
                         "--bind-to-socket",
                         "--byslot",
                         "--display-map",
                         "--envall",
                         "--genvall",
                         "--report-bindings",
                         "--verbose",
                         "--use-hwthread-cpus",
                         "-v"};
    const Words with_value = {"--bind-to", "--envlist", "--genvlist", "--iface", "--launcher", "--prefix"};
    for (const std::string& name : flags) options.flag(name, [] {}, "");
    for (const std::string& name : with_value) options.value(name, "", [](const std::string&) {}, "");

    const auto ignored = [](const std::string& name) { warn(name + " has no counterpart here, and is ignored"); };
    for (const char* name : {"--tag-output", "--prepend-rank", "-l", "--timestamp-output"}) {
      options.flag(name, [=] { ignored(name); }, "");
    }
    for (const char* name : {"--rank-by", "--timeout"}) {
      options.value(name, "", [=](const std::string&) { ignored(name); }, "");
    }
    options.footer("Options that only steer a real launcher, such as --bind-to and --allow-run-as-root, do nothing.");
  }

  RunRequest request_;
  std::string hosts_;  // as the text of a host file
};

}  // namespace
}  // namespace mpiemu::cli

int main(int argc, char** argv) {
  mpiemu::cli::Mpirun command;
  return mpiemu::cli::execute(command, "mpirun", "Run an MPI program on a simulated machine and predict its time",
                              {argv + 1, argv + argc});
}
