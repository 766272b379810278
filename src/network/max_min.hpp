#pragma once

#include <vector>

namespace mpiemu::network {

// Flows that compete for links. Rates are in bytes per second.
struct MaxMinProblem {
  struct Use {
    int link;       // an index of `capacities`
    double weight;  // bytes on the link for each byte of the flow
  };
  struct Flow {
    double limit;
    int uses;     // how many of `uses` are this flow's, following those of the flow before; at least one
    double rate;  // the answer
  };

  std::vector<double> capacities;
  std::vector<Flow> flows;
  std::vector<Use> uses;
};

// Gives the flows their max-min fair rates: none can grow without slowing one that is no faster.
// It lies in libmpiemu-max-min.so, to be found with dlsym.
extern "C" void mpiemu_share_max_min(MaxMinProblem& problem);

using MaxMinSolver = void (*)(MaxMinProblem& problem);

// Throws Error unless it solves a problem whose answer is known.
void check_solver(MaxMinSolver solver);
// Loads and checks the solver at the first call. Throws Error.
void share_max_min(MaxMinProblem& problem);

}  // namespace mpiemu::network
