#include "cli/run_request.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <list>

#include "base/files.hpp"
#include "base/interruption.hpp"
#include "base/memory_file.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/job_options.hpp"
#include "cli/outputs.hpp"
#include "launch/call_sites.hpp"
#include "launch/executable.hpp"
#include "launch/input_files.hpp"
#include "launch/staged_outputs.hpp"
#include "platform/simgrid/survey.hpp"
#include "report/json.hpp"
#include "report/run_page.hpp"
#include "report/summary.hpp"

namespace mpiemu::cli {
namespace {

bool has_hosts(const platform::MachineRequest& machine) {
  return !machine.hostfile.empty() || !machine.hosts.empty() || !machine.allocation.empty() ||
         !machine.rankfile.empty() || machine.slurm;
}

// Without -np, a rank goes on each slot of whatever describes the nodes.
void settle_rank_count(platform::MachineRequest& machine) {
  if (!can_count_ranks(machine)) throw Error("say how many ranks to run, as in -np 4");
  if (machine.ranks > 0 || has_hosts(machine) || !machine.nodes || !machine.ranks_per_node || machine.ranks_per_part)
    return;
  const std::int64_t ranks = std::int64_t{*machine.nodes} * *machine.ranks_per_node;
  if (ranks > INT32_MAX) throw Error("--nodes and --ppn make {} ranks, more than MPI can number", ranks);
  machine.ranks = static_cast<int>(ranks);
}

// Both the launcher and the simulator read these, and a pipe can be read only once.
void keep_piped_files(platform::MachineRequest& machine, std::list<MemoryFile>& copies) {
  for (std::string* const path : {&machine.hostfile, &machine.rankfile}) {
    if (std::error_code ignored; std::filesystem::is_fifo(*path, ignored))
      *path = copies.emplace_back(read_text_file(*path)).path();
  }
}

// As real launchers do, it is looked for in the folder where it starts. As in MPICH, a script need not say whose it is.
void settle_program(Words& argv, const std::string& folder) {
  const std::filesystem::path there = std::filesystem::path(folder) / argv.front();
  const bool is_on_the_path =
      argv.front().find('/') == std::string::npos && !launch::find_on_path(argv.front()).empty();
  if (std::error_code ignored; !folder.empty() && !is_on_the_path && std::filesystem::is_regular_file(there, ignored))
    argv.front() = std::filesystem::absolute(there);
  const std::string path = launch::find_program(argv.front());
  std::string start(64, '\0');
  start.resize(std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start)).gcount());
  if (start.empty() || start.starts_with("#!") || start.find('\0') != std::string::npos) return;
  argv.front() = std::filesystem::absolute(path);
  argv.insert(argv.begin(), "/bin/sh");
}

void print_map(const platform::Machine& machine) {
  for (int rank = 0; const platform::Location& at : machine.ranks) {
    const int cores = machine.cores_of_its_own(rank).value_or(1);
    fmt::print(stderr, "mpiemu: rank {} on {}, socket {}, {}\n", rank++, machine.platform.node_name(at.node), at.socket,
               cores > 1 ? fmt::format("cores {}-{}", at.core, at.core + cores - 1) : fmt::format("core {}", at.core));
  }
}

// Those of all its programs, and of the command that wraps them.
Words files_of_programs(const RunRequest& request) {
  std::set<std::string> files(request.further_inputs.begin(), request.further_inputs.end());
  const auto add = [&](const Words& command, const std::string& folder) {
    for (std::string& file : launch::command_files(command, folder)) files.insert(std::move(file));
  };
  Words first = request.program;
  first.insert(first.end(), request.launch.wrapper.begin(), request.launch.wrapper.end());
  add(first, request.launch.working_directory);
  for (const launch::Program* before = nullptr; const launch::Program& each : request.launch.ranks) {
    if (before == nullptr || *before != each) add(each.argv, each.working_directory);
    before = &each;
  }
  return {files.begin(), files.end()};
}

Words outputs_of_programs(const RunRequest& request) {
  std::set<std::string> files;
  for (const launch::Program& each : request.launch.ranks) {
    for (const auto& output : each.outputs) files.insert(output.second);
  }
  return {files.begin(), files.end()};
}

Words outputs_of(const RunRequest& request) {
  const sim::Job& job = request.job;
  return {request.report_file, job.traffic_file,    job.timeline_file, job.saved_compute_file,
          job.trace_folder,    job.text_trace_file, request.json_file};
}

}  // namespace

bool can_count_ranks(const platform::MachineRequest& machine) {
  return machine.ranks > 0 || has_hosts(machine) ||
         (machine.nodes && (machine.ranks_per_node || machine.ranks_per_part)) ||
         platform::is_simgrid_platform(machine.platform);
}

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
  options.section("Placement");
  add_rank_count_option(options, request.job.machine);
  add_placement_options(options, request.job.machine);
  add_options_beyond_placement(options, request);
  options.program(request.program);
}

void add_options_beyond_placement(Options& options, RunRequest& request) {
  options.section("Model");
  add_platform_options(options, request.job.machine);
  add_selector_options(options, request.job);
  add_program_options(options, request.job);
  add_model_options(options, request.job);
  add_output_options(options, request);
  options.value("--save-compute", "FILE", request.job.saved_compute_file,
                "Write the compute times, for --compute FILE");
  const auto wrap = [&request](const std::string& command) { request.launch.wrapper = words_of(command); };
  options.value("--wrapper", "COMMAND", wrap, "Start the program with this, as in \"valgrind -q\"");
  options.flag("--gdb", [=] { wrap("gdb --args"); }, "Run in gdb, where mpiemu_rank is the rank that has stopped");
  options.flag("--display-map", request.shows_map, "Print each rank's node and cores");
  options.flag("--do-not-launch", request.only_places, "Only place the ranks");
  options.flag("--one-program", request.is_one_program, "Take a ':' for one of the program's arguments");
}

void check_outputs(const RunRequest& request, const Words& subject_files) {
  const sim::Job& job = request.job;
  const Words outputs = outputs_of(request);
  if (std::count(outputs.begin(), outputs.end() - 1, "-") > 0)
    throw Error("only --json can go to standard output, which the program owns");
  if (std::filesystem::exists(job.trace_folder))
    throw Error("{} exists already, and a trace needs a new folder", job.trace_folder);
  Words all = outputs_of_programs(request);
  all.insert(all.end(), outputs.begin(), outputs.end());
  require_writable(all, inputs_of(job, subject_files));
  if (!job.saved_compute_file.empty() && !job.measure_compute)
    throw Error("with --compute none there is no compute to save");
}

int report_on(const observe::Result& result, const RunRequest& request) {
  if (result.completed && !request.quiet) fmt::print(stderr, "{}", report::summary(result));
  for (const std::string& note : request.warns_of_notes ? result.notes : Words{}) warn(note);
  for (const std::string& output : {request.json_file, request.report_file}) launch::require_unread(output, result);
  if (launch::has_figures(result) && was_interrupted == 0 && !request.json_file.empty())
    write_output(request.json_file, report::json(result));
  if (result.details) {
    const std::string subject = std::filesystem::path(request.program.front()).filename();
    write_output(request.report_file, report::run_page(result, subject, launch::describe_sites(result.details->sites)));
  }
  return result.exit_status;
}

observe::Result run_and_report(RunRequest request) {
  if (request.program.empty() && request.launch.ranks.empty())
    throw Error("name the program to run, as in -np 4 ./app");
  settle_rank_count(request.job.machine);
  std::list<MemoryFile> copies;
  keep_piped_files(request.job.machine, copies);
  if (request.shows_map || request.only_places) {
    const platform::Machine machine = launch::placed_machine(request.job);
    if (request.shows_map) print_map(machine);
    if (request.only_places) return {.completed = false};
  }
  for (launch::Program& each : request.launch.ranks) settle_program(each.argv, each.working_directory);
  if (request.launch.ranks.empty()) {
    settle_program(request.program, request.launch.working_directory);
  } else {
    request.program = request.launch.ranks.front().argv;
    request.launch.working_directory = request.launch.ranks.front().working_directory;
  }
  check_outputs(request, files_of_programs(request));
  for (const std::string& file : outputs_of_programs(request))
    std::ofstream(file, request.appends_output ? std::ios::app : std::ios::trunc).close();
  request.job.reports_inputs = std::ranges::any_of(
      outputs_of(request), [](const std::string& file) { return std::filesystem::is_regular_file(file); });
  request.job.shows_progress = !request.quiet && isatty(STDERR_FILENO) != 0;
  if (request.json_file == "-") request.launch.output = Output::standard_error;
  observe::Result result = launch::run_program(request.job, request.program, request.launch);
  if (launch::lacked_mpi(result) && !request.quiet)
    fmt::print(stderr, "mpiemu: {} called no MPI, so there is no prediction\n", request.program.front());
  std::ranges::copy(request.notes, std::back_inserter(result.notes));
  report_on(result, request);
  return result;
}

}  // namespace mpiemu::cli
