#include "study/sweep/worker.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/memory_file.hpp"
#include "launch/program.hpp"
#include "study/replay.hpp"

namespace mpiemu::study {
namespace {

void redirect(int descriptor, const std::string& path, int flags) {
  const int opened = open(path.c_str(), flags);
  dup2(opened, descriptor);
  close(opened);
}

observe::Result run_quietly(SweepPoint point) {
  const MemoryFile complaints;
  redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
  redirect(STDERR_FILENO, complaints.path(), O_WRONLY | O_APPEND);
  point.job.reports_inputs = true;
  if (point.is_trace()) point.job.environment.merge(process_environment());
  observe::Result result = point.is_trace()
                               ? replay(point.job, *trace::open_trace(point.program.front(), 1)).result
                               : launch::run_program(point.job, point.program, {.output = Output::discarded});
  if (result.completed) return result;
  std::ostringstream said;
  said << std::ifstream(complaints.path()).rdbuf();
  constexpr std::string_view ours = "mpiemu: ";
  if (const std::size_t at = said.view().rfind(ours); at != std::string::npos)
    result.failure = said.str().substr(at + ours.size());
  return result;
}

// The first lock reaches shards on other computers, and the second other sweeps on this one.
PointRun run_locked(const SweepPoint& point, const StateFolder& folder, FileLock::Mode mode) {
  const FileLock among_shards(folder.path() + "/running.lock", mode);
  const FileLock among_sweeps(".", mode);
  const auto start = folder.now();
  return {run_quietly(point), start};
}

// One that another point may have rewritten between this one's writing and its reading.
std::optional<std::string> find_shared_file(const PointRun& run) {
  const UsedFiles& files = run.result.files;
  for (const std::string& file : files.written) {
    if (files.read.contains(file) || files.updated.contains(file)) return file;
  }
  for (const std::string& file : files.read) {
    if (std::filesystem::is_regular_file(file) && has_changed_since(file, run.start)) return file;
  }
  return std::nullopt;
}

}  // namespace

PointRun run_in_worker(const SweepPoint& point, const StateFolder& folder) {
  const std::string mark = folder.path() + "/one-at-a-time";
  const bool is_alone = std::filesystem::exists(mark);
  PointRun run = run_locked(point, folder, is_alone ? FileLock::Mode::exclusive : FileLock::Mode::shared);
  if (!is_alone && find_shared_file(run)) {
    write_file(mark, "");
    run = run_locked(point, folder, FileLock::Mode::exclusive);
  }
  const std::string& failure = run.result.failure;
  if (!run.result.completed) throw Error("{}", failure.substr(0, failure.find('\n')));
  if (const std::optional<std::string> file = find_shared_file(run)) {
    run.result.notes.push_back("points run one at a time, since they read " + *file +
                               " and it changes while they run; it counts as their output");
  }
  return run;
}

}  // namespace mpiemu::study
