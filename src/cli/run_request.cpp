#include "cli/run_request.hpp"

#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cstdio>
#include <filesystem>

#include "base/interruption.hpp"
#include "base/text.hpp"
#include "cli/job_options.hpp"
#include "cli/outputs.hpp"
#include "launch/call_sites.hpp"
#include "launch/input_files.hpp"
#include "launch/staged_outputs.hpp"
#include "report/json.hpp"
#include "report/run_page.hpp"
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
  } else if (!boost::iends_with(machine.platform, ".xml")) {
    throw Error("say how many ranks to run, as in -np 4");
  }
}

Words outputs_of(const RunRequest& request) {
  const sim::Job& job = request.job;
  return {request.report_file,    job.traffic_file, job.timeline_file,
          job.saved_compute_file, job.trace_folder, request.json_file};
}

}  // namespace

void add_output_options(Options& options, RunRequest& request) {
  sim::Job& job = request.job;
  const auto set_report = [&request](const std::string& file) {
    request.report_file = file;
    request.job.wants_details = true;
  };
  const auto set_trace = [&job](const std::string& folder) {
    job.trace_folder = folder.substr(0, folder.find_last_not_of('/') + 1);
  };
  options.section("Output");
  options.value("--json", "FILE|-", request.json_file,
                "Write the result; with -, the program's own output moves to standard error");
  options.value("--report", "FILE", set_report, "Write a page that shows where the time goes");
  options.value("--timeline", "FILE", job.timeline_file, "Write every call of every rank, for Perfetto");
  options.value("--traffic", "FILE", job.traffic_file, "Write src,dst,messages,bytes for each pair of ranks");
  options.value("--record", "FOLDER", set_trace, "Write an OTF2 trace, for mpiemu replay");
  options.flag("-q,--quiet", request.quiet, "Print no summary");
}

void add_run_options(Options& options, RunRequest& request) {
  add_job_options(options, request.job);
  add_output_options(options, request);
  options.value("--save-compute", "FILE", request.job.saved_compute_file,
                "Write the compute times, for --compute FILE");
  const auto wrap = [&request](const std::string& command) { request.launch.wrapper = words_of(command); };
  options.value("--wrapper", "COMMAND", wrap, "Start the program with this, as in \"valgrind -q\"");
  options.flag("--gdb", [=] { wrap("gdb --args"); }, "Run in gdb, where mpiemu_rank is the rank that has stopped");
  options.program(request.program);
}

void check_outputs(const RunRequest& request, const Words& subject_files) {
  const sim::Job& job = request.job;
  const Words outputs = outputs_of(request);
  if (std::count(outputs.begin(), outputs.end() - 1, "-") > 0)
    throw Error("only --json can go to standard output, which the program owns");
  if (std::filesystem::exists(job.trace_folder))
    throw Error("{} exists already, and a trace needs a new folder", job.trace_folder);
  require_writable(outputs, inputs_of(job, subject_files));
  if (!job.saved_compute_file.empty() && !job.measure_compute)
    throw Error("with --compute none there is no compute to save");
}

int report_on(const observe::Result& result, const RunRequest& request) {
  if (result.completed && !request.quiet) fmt::print(stderr, "{}", report::summary(result));
  for (const std::string& output : {request.json_file, request.report_file}) launch::require_unread(output, result);
  if (launch::has_figures(result) && was_interrupted == 0 && !request.json_file.empty())
    write_output(request.json_file, report::json(result));
  if (result.details) {
    const std::string subject = std::filesystem::path(request.program.front()).filename();
    write_output(request.report_file, report::run_page(result, subject, launch::describe_sites(result.details->sites)));
  }
  return result.exit_status;
}

int run_and_report(RunRequest request) {
  if (request.program.empty()) throw Error("name the program to run, as in -np 4 ./app");
  settle_rank_count(request.job.machine);
  Words command = request.program;
  command.insert(command.end(), request.launch.wrapper.begin(), request.launch.wrapper.end());
  check_outputs(request, launch::command_files(command, request.launch.working_directory));
  request.job.reports_inputs = std::ranges::any_of(
      outputs_of(request), [](const std::string& file) { return std::filesystem::is_regular_file(file); });
  request.job.shows_progress = !request.quiet && isatty(STDERR_FILENO) != 0;
  if (request.json_file == "-") request.launch.output = Output::standard_error;
  return report_on(launch::run_program(request.job, request.program, request.launch), request);
}

}  // namespace mpiemu::cli
