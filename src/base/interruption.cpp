#include "base/interruption.hpp"

#include <unistd.h>

#include "base/descendants.hpp"
#include "base/draft.hpp"

namespace mpiemu {
namespace {

void (*insistence)(int) = nullptr;
volatile std::sig_atomic_t is_insisting = 0;

void handle(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_flags = SA_NODEFER | SA_RESTART;
  action.sa_handler = handler;
  sigaction(signal, &action, nullptr);
}

// As under nohup.
bool is_ignored(int signal) {
  struct sigaction action{};
  sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

void give_up(int /*signal*/) { end_by(was_interrupted); }

// One signal may come several times: to the process, to its group, and from the launcher.
void note_interruption(int signal) {
  if (is_insisting != 0) return;
  was_interrupted = signal;
  is_insisting = 1;
  handle(SIGALRM, insistence);
  alarm(1);
}

}  // namespace

volatile std::sig_atomic_t was_interrupted = 0;

void catch_interruption(void (*insist)(int)) {
  insistence = insist != nullptr ? insist : give_up;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (!is_ignored(signal)) handle(signal, note_interruption);
  }
}

void acknowledge_interruption() {
  alarm(0);
  is_insisting = 0;
}

void end_by(int signal) {
  sigset_t signals{};
  sigfillset(&signals);
  sigprocmask(SIG_SETMASK, &signals, nullptr);
  end_descendants();
  Draft::remove_all();
  handle(signal, SIG_DFL);
  sigdelset(&signals, signal);
  sigprocmask(SIG_SETMASK, &signals, nullptr);
  std::raise(signal);
  _exit(128 + signal);
}

void tidy_up_on_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ, SIGABRT,
                           SIGSEGV, SIGBUS, SIGFPE}) {
    if (!is_ignored(signal)) handle(signal, end_by);
  }
}

}  // namespace mpiemu
