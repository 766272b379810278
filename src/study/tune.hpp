#pragma once

#include "study/compare.hpp"

namespace mpiemu::study {

struct Tuning {
  // The default rules' time over the tuned rules', on the sizes searched.
  struct Gain {
    Collective collective{};
    int ranks = 0;
    int rules = 0;
    double mean_speedup = 1;  // geometric
    double best_speedup = 1;
    Bytes best_at = 0;
  };
  std::string rules_file;  // in Open MPI's classic format
  std::vector<Gain> gains;
  double mean_speedup = 1;
};

// Searches Open MPI 4.1's algorithms and segment sizes, and then measures the rules that it found. Throws Error.
Tuning tune(sim::Job job, Grid grid, const OnProgress& on_progress);

}  // namespace mpiemu::study
