#pragma once

#include "cli/job_options.hpp"
#include "cli/list_options.hpp"
#include "study/compare.hpp"

namespace mpiemu::cli {

// What compare and tune share: the machine, and the collectives, rank counts and sizes to try on it.
inline void add_grid_options(Options& options, sim::Job& job, study::Grid& grid, const std::string& default_sizes) {
  job.environment = process_environment();
  const auto rank_count = [](const std::string& text) { return static_cast<int>(parse_integer(text, 1)); };
  options.section("Cases");
  options.value("--collective,--collectives", "A,B,...", each_of(grid.functions, selectors::Function::named),
                "The collectives (default: allgather, allreduce, alltoall, barrier, bcast and reduce)");
  options.value("-n,--np,--ranks", "A,B,...", each_of(grid.ranks, rank_count), "The numbers of ranks").required();
  options.value("--sizes,--bytes", "A,B,...", each_of(grid.sizes, parse_size),
                fmt::format("Sizes of the vector, or of each rank's block (default: {})", default_sizes));
  options.section("Machine");
  add_platform_options(options, job.machine);
  add_placement_options(options, job.machine);
  add_model_options(options, job);
}

inline std::vector<selectors::Function> usual_collectives() {
  using enum Collective;
  return {{allgather}, {allreduce}, {alltoall}, {barrier}, {bcast}, {reduce}};
}

}  // namespace mpiemu::cli
