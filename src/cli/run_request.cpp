#include "cli/run_request.hpp"

#include <cstdio>

#include "cli/job_options.hpp"
#include "report/json.hpp"
#include "report/summary.hpp"

namespace mpiemu::cli {
namespace {

// Without -np, a rank goes on each slot of whatever describes the nodes.
void settle_rank_count(platform::MachineRequest& machine) {
  if (machine.ranks > 0 || !machine.hostfile.empty()) return;
  if (machine.nodes && machine.ranks_per_node) {
    const std::int64_t ranks = std::int64_t{*machine.nodes} * *machine.ranks_per_node;
    if (ranks > INT32_MAX) throw Error("--nodes and --ppn make {} ranks, more than MPI can number", ranks);
    machine.ranks = static_cast<int>(ranks);
  } else if (!machine.platform.ends_with(".xml")) {
    throw Error("say how many ranks to run, as in -np 4");
  }
}

void check_outputs(const RunRequest& request) {
  const sim::Job& job = request.job;
  if (job.traffic_file == "-") throw Error("--traffic needs a file, since the program owns standard output");
  Words in_use = {request.program.front(), job.machine.platform, job.machine.hostfile, job.selector};
  for (const std::string& output : {request.json_file, job.traffic_file}) {
    if (output.empty()) continue;
    require_writable(output, in_use);
    in_use.push_back(output);
  }
  if (!job.traffic_file.empty() && job.traffic_file == request.json_file) {
    throw Error("--json and --traffic both name {}", job.traffic_file);
  }
}

}  // namespace

void add_run_options(Options& options, RunRequest& request) {
  add_job_options(options, request.job);
  options.section("Output");
  options.value("--json", "FILE|-", request.json_file,
                "Write the result; with -, the program's own output moves to standard error");
  options.value("--traffic", "FILE", request.job.traffic_file, "Write src,dst,messages,bytes for each pair of ranks");
  options.flag("-q,--quiet", request.quiet, "Print no summary");
  options.program(request.program);
}

int run_and_report(RunRequest request) {
  if (request.program.empty()) throw Error("name the program to run, as in -np 4 ./app");
  settle_rank_count(request.job.machine);
  check_outputs(request);
  if (request.json_file == "-") request.launch.output = launch::Output::standard_error;

  const trace::Result result = launch::run_program(request.job, request.program, request.launch);
  if (result.completed && !request.quiet) fmt::print(stderr, "{}", report::summary(result));
  if (launch::has_figures(result) && !request.json_file.empty()) write_output(request.json_file, report::json(result));
  return result.exit_status;
}

}  // namespace mpiemu::cli
