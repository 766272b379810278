#pragma once

#include "selectors/rules/version.hpp"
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
  std::string options;  // with which Open MPI takes the file
  std::vector<std::string> notes;
};

// Searches that version's algorithms and any plugin's, with their segment sizes, and then measures the rules that it
// found. Throws Error.
Tuning tune(sim::Job job, Grid grid, selectors::OpenMpiVersion version, const OnProgress& on_progress);

}  // namespace mpiemu::study
