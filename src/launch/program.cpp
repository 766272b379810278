#include "launch/program.hpp"

#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <sstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/folding.hpp"
#include "base/installation.hpp"
#include "base/interruption.hpp"
#include "base/memory_file.hpp"
#include "base/plugins.hpp"
#include "base/process.hpp"
#include "host/process/channel.hpp"
#include "launch/executable.hpp"
#include "launch/handover.hpp"
#include "launch/input_files.hpp"
#include "launch/node_tools.hpp"
#include "launch/rank_commands.hpp"
#include "launch/rank_environment.hpp"
#include "launch/repeat.hpp"
#include "launch/simulate_processes.hpp"
#include "launch/staged_outputs.hpp"

namespace mpiemu::launch {
namespace {

namespace fs = std::filesystem;

observe::Result failed(int exit_status, std::string failure) {
  return {.exit_status = exit_status == 0 ? 1 : exit_status, .completed = false, .failure = std::move(failure)};
}

observe::Result failed_aloud(int exit_status, std::string failure) {
  fmt::print(stderr, "mpiemu: {}\n", failure);
  return failed(exit_status, std::move(failure));
}

observe::Result killed(const std::string& program, int signal) {
  const std::string failure = fmt::format("{} was killed by signal {} ({})", program, signal, strsignal(signal));
  if (signal == SIGPIPE) return failed(128 + signal, failure);  // its reader, such as head, has seen enough
  return failed_aloud(128 + signal, signal != SIGKILL ? failure
                                                      : failure +
                                                            "; all ranks share this computer's memory, "
                                                            "so it may have run out");
}

// Rank 0 has ended well without MPI.
observe::Result run_without_mpi(int ranks, const std::function<Process(int)>& command_of) {
  const std::optional<std::pair<int, int>> failure = run_further_ranks(ranks, command_of);
  if (!failure) return {.completed = false};
  const auto [rank, status] = *failure;
  if (WIFSIGNALED(status)) return killed(fmt::format("rank {}", rank), WTERMSIG(status));
  return failed_aloud(WEXITSTATUS(status), fmt::format("rank {} ended with status {}, and rank 0 without calling MPI",
                                                       rank, WEXITSTATUS(status)));
}

observe::Result interpret(const std::string& program, int wait_status, const std::string& replies) {
  if (WIFSIGNALED(wait_status)) return killed(program, WTERMSIG(wait_status));
  const int status = WEXITSTATUS(wait_status);

  int simulations = 0;
  std::string last_reply;
  std::istringstream lines(replies);
  for (std::string line; std::getline(lines, line); last_reply = line) simulations += line.empty() ? 1 : 0;
  if (simulations == 0) {
    return failed_aloud(status, fmt::format("{} ended without starting the simulator, so there is no prediction; "
                                            "is it an MPI program?",
                                            program));
  }
  if (last_reply.empty()) {
    // The simulator has explained a malformed job or a crash, and neither ends with 0.
    if (status != 0) return failed(status, fmt::format("{} ended with status {}", program, status));
    return failed_aloud(status, fmt::format("{} ended before its simulation did, so there is no prediction", program));
  }

  observe::Result result = decode_result(last_reply);
  if (status != 0 && result.completed) {
    result.fail(status, fmt::format("{} ended with status {}, so there is no prediction", program, status));
    fmt::print(stderr, "mpiemu: {}\n", result.failure);
  }
  if (status != 0) result.exit_status = status;
  if (simulations > 1) {
    result.notes.push_back(
        fmt::format("{} ran {} MPI programs; these figures are the last one's", program, simulations));
  }
  return result;
}

// The program has found that it cannot run as fibers, and has become rank 0. The simulator then runs here.
observe::Result simulate_processes(sim::Job job, int ranks, const std::function<Process(int)>& command_of,
                                   int first_child, host::process::Listener& listener) {
  const auto simulate = MPIEMU_LOAD("libmpiemu-launch.so", mpiemu_simulate_processes);
  job.environment = command_of(0).environment;
  catch_interruption();
  observe::Result result;
  try {
    simulate(job, ranks, command_of, first_child, listener, result);
  } catch (const Error& error) {
    return failed_aloud(1, error.what());
  }
  if (!result.failure.empty()) fmt::print(stderr, "mpiemu: {}\n", result.failure);
  if (was_interrupted != 0) end_by(was_interrupted);
  tidy_up_on_signals();
  return result;
}

// The ranks that run something else than the one before them. Files are named from the job's folder, which may move.
void add_further_programs(sim::Job& job, const std::vector<Program>& ranks) {
  const auto name_of = [&](const fs::path& file) { return fs::proximate(file, job.directory).string(); };
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    const Program& program = ranks[rank];
    if (rank > 0 ? program == ranks[rank - 1] : ranks.size() == 1 && program.environment.empty()) continue;
    job.command.insert(job.command.end(),
                       {":", std::to_string(rank), name_of(fs::current_path() / program.working_directory)});
    for (const auto& [name, value] : program.environment) job.command.push_back(fmt::format("{}={}", name, value));
    job.command.insert(job.command.end(), program.argv.begin() + 1, program.argv.end());
    for (const std::string& file : command_files(program.argv, program.working_directory))
      job.command.push_back(name_of(file));
  }
}

// What saved compute is tied to.
sim::Job with_origin(sim::Job job, const std::vector<std::string>& argv, const ProgramOptions& options) {
  if (job.compute_file.empty() && job.saved_compute_file.empty()) return job;
  job.command = argv;
  job.command.front() = fs::absolute(find_program(argv.front()));
  job.directory = fs::weakly_canonical(fs::current_path() / options.working_directory);
  for (const auto& variable : job.environment) job.given_variables.push_back(variable.first);
  add_further_programs(job, options.ranks);
  return job;
}

observe::Result run_once(const sim::Job& job, const std::vector<std::string>& argv, const ProgramOptions& options,
                         const std::string& file_log) {
  const MemoryFile job_file(encode(with_absolute_paths(job)));
  const MemoryFile replies, bindings, folded_pages;
  host::process::Listener listener;
#ifdef __SANITIZE_ADDRESS__
  if (job.fold_size > 0) throw Error("--fold-memory replaces malloc, and so does this build's AddressSanitizer");
#endif
  const RankCommands commands(job, argv, options);
  const auto command_of = [&](int rank) {
    Process process = commands.of(rank);
    process.environment[job_variable] = job_file.path();
    process.environment[result_variable] = replies.path();
    process.environment[bindings_variable] = bindings.path();
    process.environment[host::process::socket_variable] = listener.name();
    if (!file_log.empty()) process.environment[file_log_variable] = file_log;
    if (job.fold_size > 0) {
      preload_own(process.environment, "libmpiemu-fold.so");
      process.environment[folding::size_variable] = std::to_string(job.fold_size);
      process.environment[folding::file_variable] = folded_pages.path();
    }
    return process;
  };
  const auto [child, wait_status] = run_process_until_readable(command_of(0), listener.descriptor());
  if (wait_status == 0 && options.may_lack_mpi && read_text_file(replies.path()).empty()) {
    listener.close();
    return run_without_mpi(commands.size(), command_of);
  }
  observe::Result result = wait_status ? interpret(argv.front(), *wait_status, read_text_file(replies.path()))
                                       : simulate_processes(job, commands.size(), command_of, child, listener);
  commands.add_notes(result);
  return result;
}

}  // namespace

sim::Job with_absolute_paths(sim::Job job) {
  const auto anchor = [](std::string& path) {
    if (std::error_code ignored; fs::is_regular_file(path, ignored)) path = fs::absolute(path);
  };
  anchor(job.machine.platform);
  anchor(job.machine.hostfile);
  anchor(job.machine.rankfile);
  for (platform::MachineRequest& program : job.machine.programs) anchor(program.hostfile);
  anchor(job.selector);
  for (std::string& plugin : job.plugins) anchor(plugin);
  anchor(job.compute_file);
  for (std::string* output :
       {&job.traffic_file, &job.saved_compute_file, &job.trace_folder, &job.timeline_file, &job.text_trace_file}) {
    if (!output->empty()) *output = fs::absolute(*output);
  }
  return job;
}

std::string find_program(const std::string& word) {
  const fs::path path = word;
  const std::string name = path.filename();
  const bool is_the_systems =
      !path.has_parent_path() || path.parent_path() == "/usr/bin" || path.parent_path() == "/bin";
  return is_the_systems && is_node_tool(name) ? node_tool(name) : find_executable(word);
}

platform::Machine placed_machine(const sim::Job& job) {
  return platform::make_machine(job.machine, [](const platform::SimGridFile& file) {
    std::vector<platform::SimGridHost> hosts;
    MPIEMU_LOAD("libmpiemu-launch.so", mpiemu_read_simgrid_hosts)(file, hosts);
    return hosts;
  });
}

void check_process_count(Count ranks, std::string_view reason) {
  constexpr int most_processes = 1 << 16;
  if (ranks > most_processes)
    throw Error("{} ranks would be processes, since {}, and the limit is {}", ranks, reason, most_processes);
}

observe::Result run_program(const sim::Job& job, const std::vector<std::string>& argv, const ProgramOptions& options) {
  const auto run = [&](const sim::Job& each, bool is_measurement) {
    ProgramOptions own = options;
    if (is_measurement) own.output = Output::discarded;
    sim::Job whole = with_origin(each, argv, own);
    // A debugger or a tool must see the program's own code run.
    whole.samples &= options.wrapper.empty();
    const StagedOutputs outputs(whole);
    const MemoryFile file_log;
    const bool logs_files = whole.reports_inputs || !whole.saved_compute_file.empty();
    observe::Result result = run_once(whole, argv, own, logs_files ? file_log.path() : "");
    result.files = UsedFiles::from_log(file_log.path());
    outputs.publish(result);
    return result;
  };
  return job.repeats > 0 ? run_repeatedly(job, run) : run(job, false);
}

}  // namespace mpiemu::launch
