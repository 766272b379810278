#pragma once

#include <csignal>

namespace mpiemu {

// The signal that has asked us to end, or 0: Ctrl-C, a batch system's SIGTERM, or a hang-up. A simulation then stops at
// its next event, and says where it was.
extern volatile std::sig_atomic_t was_interrupted;

// Catches those signals. If the simulation has not stopped a second later, `insist` runs as a signal handler; without
// one, the process ends.
void catch_interruption(void (*insist)(int) = nullptr);

// The simulation has stopped, and may take its time to report.
void acknowledge_interruption();

// Lets the signal end this process, but leaves no draft and no child.
[[noreturn]] void end_by(int signal);

// From now on, any signal that ends this process does so through end_by().
void tidy_up_on_signals();

}  // namespace mpiemu
