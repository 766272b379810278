#include "launch/repeat.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <iostream>

#include "base/error.hpp"
#include "base/memory_file.hpp"

namespace mpiemu::launch {

// A pipe that stays empty may never be closed.
void rewind_input() {
  constexpr int patience_milliseconds = 500;
  static const off_t start = [] {
    struct stat input{};
    pollfd waiting{STDIN_FILENO, POLLIN};
    if (fstat(STDIN_FILENO, &input) == 0 && S_ISFIFO(input.st_mode) && poll(&waiting, 1, patience_milliseconds) > 0) {
      const MemoryFile copy(std::string(std::istreambuf_iterator<char>(std::cin), {}));
      dup2(open(copy.path().c_str(), O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    }
    return lseek(STDIN_FILENO, 0, SEEK_CUR);
  }();
  lseek(STDIN_FILENO, start, SEEK_SET);
}

sim::Job measurement_of(sim::Job job, const std::string& file) {
  job.traffic_file = job.trace_folder = job.timeline_file = job.text_trace_file = "";
  job.wants_details = false;
  job.saved_compute_file = file;
  return job;
}

observe::Result run_repeatedly(const sim::Job& job, const RunOnce& run) {
  const bool measures = job.measure_compute && job.compute_file.empty();
  const bool is_random = placed_machine(job).is_random();
  if (!measures && !is_random) {
    throw Error(
        "--repeat is for runs that measure compute, have noise or are scattered; without that, every run gives the "
        "same time");
  }
  std::deque<MemoryFile> files;
  std::vector<Time> times;
  sim::Job last = job;
  if (!measures) last.repeats = 0;
  const sim::Job first = last;
  for (int repeat = measures ? 0 : 1; repeat < job.repeats; ++repeat) {
    const std::string file = measures ? files.emplace_back().path() : "";
    sim::Job each = measurement_of(first, file);
    if (is_random) each.machine.seed = job.machine.seed.value_or(platform::default_seed) + repeat;
    rewind_input();
    observe::Result result = run(each, true);
    if (lacked_mpi(result)) return run(first, false);
    if (!result.completed) {
      fmt::print(stderr,
                 "mpiemu: that was measurement {}, whose standard output is dropped; run without --repeat to see it\n",
                 repeat + 1);
      return result;
    }
    times.push_back(result.predicted);
    if (measures) (repeat == 0 ? last.compute_file : last.repeated_files.emplace_back()) = file;
  }
  rewind_input();
  observe::Result result = run(last, false);
  if (!result.completed) return result;

  // A few runs may agree by chance, so the range is no narrower than what each knew of the host.
  const Time margin = from_seconds(result.uncertainty * to_seconds(result.predicted));
  times.insert(times.end(), {result.predicted - margin, result.predicted + margin});
  result.range = {std::ranges::min(times), std::ranges::max(times)};
  result.repeats = job.repeats;
  return result;
}

}  // namespace mpiemu::launch
