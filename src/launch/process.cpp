#include "launch/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "base/error.hpp"

namespace mpiemu::launch {
namespace {

std::vector<char*> null_terminated(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Holds back the signals that we wait for, and lets them act again at the end of its scope.
class HeldSignals {
 public:
  HeldSignals() {
    sigemptyset(&held_);
    for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2}) sigaddset(&held_, number);
    std::signal(SIGCHLD, SIG_DFL);  // were it ignored, the child's status would be thrown away
    sigprocmask(SIG_BLOCK, &held_, &before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { release(); }

  void release() const { sigprocmask(SIG_SETMASK, &before_, nullptr); }

  siginfo_t next() const {
    siginfo_t signal{};
    TEMP_FAILURE_RETRY(sigwaitinfo(&held_, &signal));
    return signal;
  }

 private:
  sigset_t held_{};
  sigset_t before_{};
};

// In the child. Returns only if it fails, with errno set.
void become(const Process& process, pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) return;
  if (process.output == Output::standard_error) dup2(STDERR_FILENO, STDOUT_FILENO);
  if (process.output == Output::discarded) dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
  if (!process.working_directory.empty() && chdir(process.working_directory.c_str()) != 0) return;
  std::vector<std::string> argv = process.argv;
  std::vector<std::string> variables;
  for (const auto& [name, value] : process.environment) variables.push_back(fmt::format("{}={}", name, value));
  execve(process.path.c_str(), null_terminated(argv).data(), null_terminated(variables).data());
}

int wait_for(pid_t child, const HeldSignals& signals) {
  int status = 0;
  int ending_signal = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    const siginfo_t signal = signals.next();
    if (signal.si_signo == SIGCHLD) continue;
    // What the terminal sends reaches the child without us.
    if (signal.si_code != SI_KERNEL) kill(child, signal.si_signo);
    ending_signal = signal.si_signo;
  }
  // A child that dealt with the signal and ended by itself has a result to report.
  const int child_signal = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - 128;
  if (ending_signal != 0 && ending_signal == child_signal) std::raise(ending_signal);
  return status;
}

}  // namespace

int run_process(const Process& process) {
  std::fflush(nullptr);
  const HeldSignals signals;
  std::array<int, 2> exec_errors{};
  const pid_t parent = getpid();
  const pid_t child = pipe2(exec_errors.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) throw Error("cannot start a process: {}", std::strerror(errno));
  if (child == 0) {
    signals.release();
    become(process, parent);
    const int cause = errno;
    _exit(write(exec_errors[1], &cause, sizeof cause) < 0 ? 126 : 127);
  }

  close(exec_errors[1]);
  int cause = 0;
  const bool failed = TEMP_FAILURE_RETRY(read(exec_errors[0], &cause, sizeof cause)) > 0;
  close(exec_errors[0]);
  const int status = wait_for(child, signals);
  if (failed) throw Error("cannot run {}: {}", process.argv.front(), std::strerror(cause));
  return status;
}

// LD_PRELOAD splits at spaces, which the folder's name may have.
void preload(Environment& environment, const std::string& folder, const std::string& library) {
  const auto prepend = [](std::string& list, const std::string& item) {
    list = list.empty() ? item : item + ':' + list;
  };
  prepend(environment["LD_LIBRARY_PATH"], folder);
  prepend(environment["LD_PRELOAD"], library);
}

}  // namespace mpiemu::launch
