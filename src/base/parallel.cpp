#include "base/parallel.hpp"

#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <map>

#include "base/error.hpp"

namespace mpiemu {
namespace {

// The running children. Any that are left when it goes are killed.
class Workers {
 public:
  Workers() = default;
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers() {
    for (const auto& [process, worker] : running_) {
      kill(process, SIGKILL);
      waitpid(process, nullptr, 0);
      close(worker.reply);
    }
  }

  int size() const { return static_cast<int>(running_.size()); }

  void start(std::size_t index, const std::function<std::string(std::size_t)>& task) {
    std::fflush(nullptr);
    const int reply = memfd_create("reply", MFD_CLOEXEC);
    const pid_t process = reply < 0 ? -1 : fork();
    if (process < 0) throw Error("cannot start a process: {}", std::strerror(errno));
    if (process == 0) work(reply, index, task);
    running_[process] = {index, reply};
  }

  std::pair<std::size_t, TaskOutcome> finish_one() {
    int status = 0;
    pid_t process = 0;
    while (!running_.contains(process)) process = wait(&status);
    const auto [index, reply] = running_.extract(process).mapped();
    std::string text(lseek(reply, 0, SEEK_END), '\0');
    const bool is_whole = pread(reply, text.data(), text.size(), 0) == std::ssize(text);
    close(reply);
    if (WIFSIGNALED(status)) text = fmt::format("a simulation was killed ({})", strsignal(WTERMSIG(status)));
    return {index, {status != 0 || !is_whole, std::move(text)}};
  }

 private:
  struct Worker {
    std::size_t index;
    int reply;
  };

  [[noreturn]] static void work(int reply, std::size_t index, const std::function<std::string(std::size_t)>& task) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    TaskOutcome outcome;
    try {
      outcome.text = task(index);
    } catch (const std::exception& error) {
      outcome = {true, error.what()};
    }
    const bool is_whole = write(reply, outcome.text.data(), outcome.text.size()) == std::ssize(outcome.text);
    _exit(outcome.failed || !is_whole ? 1 : 0);
  }

  std::map<pid_t, Worker> running_;
};

}  // namespace

int available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void run_in_parallel(std::size_t count, int width, const std::function<std::string(std::size_t)>& task,
                     const std::function<void(std::size_t, TaskOutcome)>& on_done) {
  Workers workers;
  for (std::size_t next = 0; next < count || workers.size() > 0;) {
    if (next < count && workers.size() < width) {
      workers.start(next++, task);
    } else {
      auto [index, outcome] = workers.finish_one();
      on_done(index, std::move(outcome));
    }
  }
}

std::vector<std::vector<double>> numbers_in_parallel(std::size_t count,
                                                     const std::function<std::vector<double>(std::size_t)>& task,
                                                     const std::function<void(std::size_t done)>& on_progress) {
  std::vector<std::vector<double>> results(count);
  std::size_t done = 0;
  const auto as_bytes = [&](std::size_t index) {
    const std::vector<double> numbers = task(index);
    return std::string(reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(double));
  };
  run_in_parallel(count, available_cores(), as_bytes, [&](std::size_t index, const TaskOutcome& outcome) {
    if (outcome.failed) throw Error("{}", outcome.text);
    results[index].resize(outcome.text.size() / sizeof(double));
    outcome.text.copy(reinterpret_cast<char*>(results[index].data()), outcome.text.size());
    if (on_progress) on_progress(++done);
  });
  return results;
}

}  // namespace mpiemu
