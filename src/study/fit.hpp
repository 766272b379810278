#pragma once

#include "launch/program.hpp"

namespace mpiemu::study {

// What a user timed on the real machine.
struct Timing {
  Time time;
  bool is_main_part = false;
  int region = 0;  // of MPI_Pcontrol; 0 for none
};

struct CoreFit {
  double core_rate;
  double core_speed;  // relative to this computer's
  double uncertainty;
  observe::Result result;
};

// Finds the cores' speed at which the job takes that time. Compute is measured once, or as often as the job says.
// Throws Error if the program fails, or if no speed gives the time.
CoreFit fit_cores(sim::Job job, const std::vector<std::string>& program, const Timing& timing);

}  // namespace mpiemu::study
