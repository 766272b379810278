#pragma once

#include <functional>
#include <string>
#include <vector>

namespace mpiemu {

struct TaskOutcome {
  bool failed = false;
  std::string text;  // what the task returned, or why it failed
};

int available_cores();

// Runs tasks 0 to count - 1, each in a forked copy of this process since a simulator is single-threaded, and at most
// `width` at once. Each outcome is handed over as it comes.
void run_in_parallel(std::size_t count, int width, const std::function<std::string(std::size_t)>& task,
                     const std::function<void(std::size_t, TaskOutcome)>& on_done);

// The same on all cores, for tasks that return numbers. Throws Error with the first failure.
std::vector<std::vector<double>> numbers_in_parallel(std::size_t count,
                                                     const std::function<std::vector<double>(std::size_t)>& task,
                                                     const std::function<void(std::size_t done)>& on_progress = {});

}  // namespace mpiemu
