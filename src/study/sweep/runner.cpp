#include "study/sweep/runner.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/memory_file.hpp"
#include "base/parallel.hpp"
#include "base/plugins.hpp"
#include "base/text.hpp"
#include "launch/executable.hpp"
#include "launch/handover.hpp"
#include "launch/program.hpp"
#include "launch/repeat.hpp"
#include "sim/computer.hpp"
#include "study/replay.hpp"

namespace mpiemu::study {
namespace {

namespace fs = std::filesystem;

std::string stamp_of(const std::string& path) {
  std::error_code missing;
  const auto time = fs::last_write_time(path, missing);
  return missing ? "" : fmt::format("{} {}\n", path, time.time_since_epoch().count());
}

// These run in a worker of their own, whose descriptors end with it.
void redirect(int descriptor, const std::string& path, int flags) {
  const int opened = open(path.c_str(), flags);
  dup2(opened, descriptor);
  close(opened);
}

}  // namespace

SweepRunner::SweepRunner(const SweepPlan& plan, sim::Job job, std::vector<std::string> program,
                         const std::string& folder)
    : plan_(plan), job_(std::move(job)), program_(std::move(program)) {
  const std::string& subject = program_.front();
  is_trace_ = subject.ends_with(".otf2") || fs::is_directory(subject);
  if (!is_trace_ && plan_.job_at(job_, 0).machine.ranks == 0)
    throw Error("say how many ranks to run, as in -np 4 or --vary np=4,16");
  const std::string study = signature();
  folder_ = folder.empty() ? ".mpiemu-sweep-" + checksum_of(study) : folder;
  const std::string record = folder_ + "/study.txt";
  if (fs::exists(record) && read_text_file(record) != study) {
    throw Error("{} holds another study's results, or its program or platform has changed; remove it or name another",
                folder_);
  }
  if (std::error_code error; !fs::create_directories(folder_, error) && error)
    throw Error("cannot make {}: {}", folder_, error.message());
  write_file(record, study);
}

// All that decides the results.
std::string SweepRunner::signature() const {
  std::string text = fmt::format("mpiemu-sweep 1\n{}\n{}\n", launch::encode(job_), fmt::join(program_, "\n"));
  text += stamp_of(is_trace_ ? program_.front() : launch::find_executable(program_.front()));
  for (const std::string& file : {job_.machine.platform, job_.selector, job_.machine.hostfile, job_.compute_file})
    text += stamp_of(file);
  for (const std::string& plugin : job_.plugins) load_plugin(plugin);
  Environment environment = job_.environment;
  environment.merge(process_environment());
  for (const auto& [name, value] : environment) {
    if (!sim::is_for_the_program(name) || job_.environment.contains(name)) text += fmt::format("{}={}\n", name, value);
  }
  for (const SweepPlan::Axis& axis : plan_.axes()) {
    text += fmt::format("{}={}\n", axis.key, fmt::join(axis.values, ","));
    for (const std::string& value : axis.values) text += stamp_of(value);
  }
  return text;
}

std::string SweepRunner::point_file(std::size_t point) const { return fmt::format("{}/point-{}.json", folder_, point); }

std::optional<observe::Result> SweepRunner::result_of(std::size_t point) const {
  return fs::exists(point_file(point)) ? std::optional(launch::decode_result(read_text_file(point_file(point))))
                                       : std::nullopt;
}

std::vector<std::optional<observe::Result>> SweepRunner::results() const {
  std::vector<std::optional<observe::Result>> all(plan_.size());
  for (std::size_t point = 0; point < all.size(); ++point) all[point] = result_of(point);
  return all;
}

void SweepRunner::remove_folder() const { fs::remove_all(folder_); }

bool SweepRunner::reuses_compute() const { return !is_trace_ && job_.measure_compute && job_.compute_file.empty(); }

observe::Result SweepRunner::run_once(const sim::Job& job) const {
  const MemoryFile complaints;
  redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
  redirect(STDERR_FILENO, complaints.path(), O_WRONLY);
  sim::Job own = job;
  if (is_trace_) own.environment.merge(process_environment());
  observe::Result result = is_trace_ ? replay(own, *trace::open_trace(program_.front(), 1)).result
                                     : launch::run_program(own, program_, {.output = Output::discarded});
  if (result.exit_status == 0) return result;
  const std::string said = read_text_file(complaints.path());
  constexpr std::string_view ours = "mpiemu: ";
  const std::size_t at = said.rfind(ours);
  const std::string cause = at != std::string::npos ? said.substr(at + ours.size()) : result.failure;
  throw Error("{}", cause.empty() ? fmt::format("the program ended with status {}", result.exit_status)
                                  : cause.substr(0, cause.find('\n')));
}

// Points share their compute if they give the program the same ranks and variables, and any threads the same cores.
std::string SweepRunner::compute_file(const sim::Job& job, bool has_threads) const {
  std::string given = has_threads ? sim::describe_cores(sim::machine_for(job)) : "";
  for (const auto& [name, value] : job.environment) {
    if (sim::is_for_the_program(name)) given += fmt::format("\n{}={}", name, value);
  }
  return fmt::format("{}/compute-{}-{}.txt", folder_, job.machine.ranks, checksum_of(given));
}

std::optional<std::string> SweepRunner::saved_compute(const sim::Job& job) const {
  for (const bool has_threads : {false, true}) {
    if (std::string file = compute_file(job, has_threads); fs::exists(file)) return file;
  }
  // The first version kept one for each number of ranks, whatever else was varied.
  const std::string old = fmt::format("{}/compute-{}.txt", folder_, job.machine.ranks);
  if (!fs::exists(old)) return std::nullopt;
  const bool may_have_threads =
      std::ranges::none_of(results(), [](const auto& each) { return each && each->isolation == "fiber"; });
  for (std::size_t point = 0; point < plan_.size(); ++point) {
    const sim::Job other = plan_.job_at(job_, point);
    if (other.machine.ranks == job.machine.ranks &&
        compute_file(other, may_have_threads) != compute_file(job, may_have_threads))
      return std::nullopt;
  }
  return old;
}

// The first such point measures it, while any others wait.
sim::Job SweepRunner::with_compute(sim::Job job) const {
  const std::string plain = compute_file(job, false);
  const int lock = open((plain + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  flock(lock, LOCK_EX);
  std::optional<std::string> file = saved_compute(job);
  if (!file) {
    const std::string draft = plain + ".new";
    file = compute_file(job, run_once(launch::measurement_of(job, draft)).has_threads);
    fs::rename(draft, *file);
  }
  close(lock);
  job.compute_file = *file;
  job.repeats = 0;
  return job;
}

void SweepRunner::run(Shard shard, int width, const OnProgress& on_progress) {
  std::vector<std::size_t> points;
  for (std::size_t point = shard.index; point < plan_.size(); point += shard.count) {
    if (const std::optional<observe::Result> result = result_of(point); !result || !result->completed)
      points.push_back(point);
  }
  // Runs that share the computer would disturb each other's measurements.
  for (const std::size_t point : points) {
    const sim::Job job = plan_.job_at(job_, point);
    if (!reuses_compute() || fs::exists(compute_file(job, false))) continue;
    run_in_parallel(
        1, 1, [&](std::size_t) { return with_compute(job).compute_file; }, [](std::size_t, const TaskOutcome&) {});
  }
  std::size_t done = 0;
  const auto run_point = [&](std::size_t at) {
    const sim::Job job = plan_.job_at(job_, points[at]);
    return launch::encode(run_once(reuses_compute() ? with_compute(job) : job));
  };
  run_in_parallel(points.size(), width, run_point, [&](std::size_t at, const TaskOutcome& outcome) {
    write_file(point_file(points[at]),
               outcome.failed
                   ? launch::encode(observe::Result{.exit_status = 1, .completed = false, .failure = outcome.text})
                   : outcome.text);
    on_progress(++done, points.size());
  });
}

}  // namespace mpiemu::study
