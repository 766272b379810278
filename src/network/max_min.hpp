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
// It lies in libmpiemu-simgrid.so, to be found with dlsym.
extern "C" void mpiemu_share_max_min(MaxMinProblem& problem);

}  // namespace mpiemu::network
