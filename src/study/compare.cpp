#include "study/compare.hpp"

#include <algorithm>
#include <filesystem>
#include <span>

#include "base/error.hpp"
#include "launch/program.hpp"

namespace mpiemu::study {
namespace {

sim::Job job_for(sim::Job job, const Candidate& candidate, int ranks) {
  job.machine.ranks = ranks;
  if (!candidate.selector.empty()) job.selector = candidate.selector;
  if (!candidate.algorithm.empty()) job.algorithms.push_back(candidate.algorithm);
  return job;
}

bool takes_part(const Candidate& candidate, selectors::Function function) {
  const std::string& forced = candidate.algorithm;
  return forced.empty() || selectors::Function::named(forced.substr(0, forced.find('='))) == function;
}

void set_losses(std::span<Comparison::Row> rows) {
  if (rows.empty()) return;
  const double best = std::ranges::min(rows, {}, &Comparison::Row::seconds).seconds;
  for (Comparison::Row& row : rows) row.loss = best > 0 ? row.seconds / best - 1 : 0;
}

struct Case {
  selectors::Function function;
  int ranks;
  Bytes bytes;
};

std::vector<Case> cases_of(const Grid& grid) {
  std::vector<Case> cases;
  for (const selectors::Function function : grid.functions) {
    for (const int ranks : grid.ranks) {
      const bool is_barrier = function.collective == Collective::barrier;
      for (const Bytes bytes : is_barrier ? std::vector<Bytes>{0} : grid.sizes)
        cases.push_back({function, ranks, bytes});
    }
  }
  return cases;
}

}  // namespace

Comparison compare_on_grid(const sim::Job& job, const std::vector<Candidate>& candidates, const Grid& grid,
                           const OnProgress& on_progress) {
  Comparison comparison{job.machine.platform};
  const std::vector<Case> cases = cases_of(grid);
  for (const Case& each : cases) {
    const CollectiveCase call = CollectiveCase::of_size(each.function, each.bytes);
    const std::size_t first = comparison.rows.size();
    for (const Candidate& candidate : candidates) {
      if (!takes_part(candidate, each.function)) continue;
      const sim::Job run = job_for(job, candidate, each.ranks);
      comparison.rows.push_back({each.function.name(), each.ranks, each.bytes, candidate.name(),
                                 choose_algorithm(run, call).text(), to_seconds(time_collective(run, call))});
    }
    set_losses(std::span(comparison.rows).subspan(first));
    on_progress(&each - cases.data() + 1, cases.size());
  }
  return comparison;
}

Comparison compare_on_program(const sim::Job& job, const std::vector<Candidate>& candidates,
                              const std::vector<int>& ranks, const std::vector<std::string>& program,
                              const OnProgress& on_progress) {
  Comparison comparison{job.machine.platform};
  for (const int count : ranks) {
    for (const Candidate& candidate : candidates) {
      const observe::Result result =
          launch::run_program(job_for(job, candidate, count), program, {.output = Output::discarded});
      if (result.exit_status != 0) {
        throw Error("{} ended with status {} on {} ranks with {}", program.front(), result.exit_status, count,
                    candidate.name());
      }
      std::string choices;
      for (const observe::Result::Algorithm& use : result.algorithms) {
        choices += fmt::format("{}{}={}", choices.empty() ? "" : " ", use.collective, use.algorithm);
      }
      comparison.rows.push_back({std::filesystem::path(program.front()).filename(), count, 0, candidate.name(), choices,
                                 to_seconds(result.predicted)});
      on_progress(comparison.rows.size(), ranks.size() * candidates.size());
    }
    set_losses(std::span(comparison.rows).last(candidates.size()));
  }
  return comparison;
}

}  // namespace mpiemu::study
