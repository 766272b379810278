#include "study/tune.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "base/memory_file.hpp"
#include "selectors/rules/file.hpp"

namespace mpiemu::study {
namespace {

using selectors::RuleTable;
using Rule = RuleTable::Rule;

// A further rule must gain this much to earn its line.
constexpr double worth_a_rule = 0.03;
constexpr std::array<Bytes, 3> segment_sizes = {8192, 32768, 131072};

// The library's own choice comes first.
std::vector<Rule> options_for(Collective collective, int ranks) {
  std::vector<Rule> options(1);
  for (const colls::Algorithm* algorithm : colls::algorithms_of(collective)) {
    // A rule also serves the rank counts up to the next, and Open MPI's two_proc fails on any but 2.
    if (algorithm->id == 0 || (algorithm->name == "two_proc" && ranks != 2)) continue;
    // A rules file sets the number of chains, but no radix.
    const bool has_chains = algorithm->name == "chain";
    for (const int fanout : has_chains ? std::vector{2, 4} : std::vector{0}) {
      options.push_back({.algorithm = algorithm, .parameters = {.fanout = fanout}});
      if (algorithm->takes == colls::Takes::nothing) continue;
      for (const Bytes segsize : segment_sizes)
        options.push_back({.algorithm = algorithm, .parameters = {segsize, fanout}});
    }
  }
  return options;
}

// One collective on one number of ranks.
class Band {
 public:
  Band(const sim::Job& job, Collective collective, int ranks, std::vector<Bytes> sizes)
      : job_(job), collective_(collective), sizes_(std::move(sizes)), options_(options_for(collective, ranks)) {
    job_.machine.ranks = ranks;
    if (collective == Collective::barrier) sizes_ = {0};
  }

  std::size_t points() const { return sizes_.size(); }

  RuleTable::Band search(const std::function<void()>& point_done) {
    // Open MPI looks some collectives up by a size that does not grow with the message, so those share one rule.
    std::map<Bytes, std::vector<double>> log_times;
    for (const Bytes size : sizes_) {
      std::vector<double>& sums = log_times.try_emplace(rule_size(size), options_.size()).first->second;
      const std::vector<double> times = time_options(size);
      default_seconds_.push_back(times.front());
      for (std::size_t at = 0; at < times.size(); ++at) sums[at] += std::log(times[at]);
      point_done();
    }
    RuleTable::Band band{.ranks = {.least = job_.machine.ranks}};
    std::size_t current = 0;
    Bytes below = 0;
    for (const auto& [size, sums] : log_times) {
      const auto best = static_cast<std::size_t>(std::ranges::min_element(sums) - sums.begin());
      const auto will_do = [&](std::size_t at) { return sums[at] - sums[best] <= worth_a_rule; };
      // Staying with the last rule must not lose to the default.
      const std::size_t chosen = will_do(current) && sums[current] <= sums[0] ? current : will_do(0) ? 0 : best;
      if (band.rules.empty() || chosen != current) {
        band.rules.push_back(options_[chosen]);
        if (band.rules.size() > 1)
          band.rules.back().sizes.least =
              std::llround(std::sqrt(static_cast<double>(below) * static_cast<double>(size))) + 1;
      }
      current = chosen;
      below = size;
    }
    rule_count_ = static_cast<int>(band.rules.size());
    return band;
  }

  // Composite algorithms select again, so only the whole file tells what a rule gains.
  Tuning::Gain measure(const std::string& rules_file, const std::function<void()>& point_done) const {
    sim::Job job = job_;
    job.selector = rules_file;
    Tuning::Gain gain{collective_, job.machine.ranks, rule_count_, 1, 0};
    for (std::size_t at = 0; at < sizes_.size(); ++at) {
      const double speedup = default_seconds_[at] / to_seconds(time_collective(job, call_of(sizes_[at])));
      gain.mean_speedup *= std::pow(speedup, 1.0 / static_cast<double>(sizes_.size()));
      if (speedup > gain.best_speedup) {
        gain.best_speedup = speedup;
        gain.best_at = sizes_[at];
      }
      point_done();
    }
    return gain;
  }

  Collective collective() const { return collective_; }

 private:
  CollectiveCase call_of(Bytes size) const { return CollectiveCase::of_size({collective_}, size); }

  Bytes rule_size(Bytes size) const {
    CaseArguments arguments(call_of(size), job_.machine.ranks);
    return selectors::size_for_rules_file({arguments.of_rank(0), 0, job_.machine.ranks});
  }

  std::vector<double> time_options(Bytes size) const {
    std::vector<double> times;
    std::size_t whole = 0;  // the same option without segments
    for (const Rule& option : options_) {
      if (option.parameters.segsize == 0) whole = times.size();
      if (option.parameters.segsize > 0 && option.parameters.segsize >= size) {
        times.push_back(times[whole]);
        continue;
      }
      sim::Job job = job_;
      if (option.algorithm != nullptr) {
        job.algorithms.push_back(fmt::format("{}={},segsize={},fanout={}", name_of(collective_), option.algorithm->id,
                                             option.parameters.segsize, option.parameters.fanout));
      }
      times.push_back(to_seconds(time_collective(job, call_of(size))));
    }
    return times;
  }

  sim::Job job_;
  Collective collective_;
  std::vector<Bytes> sizes_;
  std::vector<Rule> options_;
  std::vector<double> default_seconds_;  // by size
  int rule_count_ = 0;
};

bool has_same_rules(const RuleTable::Band& a, const RuleTable::Band& b) {
  const auto key = [](const Rule& rule) {
    return std::tuple(rule.sizes.least, rule.algorithm, rule.parameters.segsize, rule.parameters.fanout);
  };
  return std::ranges::equal(a.rules, b.rules, {}, key, key);
}

void add_band(std::vector<RuleTable::Band>& bands, const RuleTable::Band& band) {
  if (!bands.empty() && has_same_rules(bands.back(), band)) return;
  bands.push_back(band);
}

template <typename Value>
void sort_and_drop_repeats(std::vector<Value>& values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
}

}  // namespace

Tuning tune(sim::Job job, Grid grid, const OnProgress& on_progress) {
  job.selector = "openmpi-4.1";
  sort_and_drop_repeats(grid.ranks);
  sort_and_drop_repeats(grid.sizes);
  if (grid.ranks.front() < 2) throw Error("one rank has nothing to tune");
  if (grid.sizes.front() < 1) throw Error("a collective of 0 bytes has nothing to tune");
  // Rules for exactly 2 ranks need others to follow them.
  if (grid.ranks.front() == 2 && (grid.ranks.size() == 1 || grid.ranks[1] != 3))
    grid.ranks.insert(grid.ranks.begin() + 1, 3);

  std::vector<Band> bands;
  std::size_t total = 0;
  for (const selectors::Function function : grid.functions) {
    if (!function.blocking || !selectors::is_tunable(function.collective)) {
      throw Error("Open MPI's rules files cannot choose for {}", function.name());
    }
    for (const int ranks : grid.ranks)
      total += 2 * bands.emplace_back(job, function.collective, ranks, grid.sizes).points();
  }
  std::size_t done = 0;
  const auto point_done = [&] { on_progress(++done, total); };

  RuleTable table;
  for (Band& band : bands) add_band(table.of(band.collective()), band.search(point_done));
  table.close_ranges();
  Tuning tuning{selectors::classic_rules_text(
      table, {fmt::format("Tuned by mpiemu for the platform {}. Open MPI reads it with", job.machine.platform),
              "  --mca coll_tuned_use_dynamic_rules 1 --mca coll_tuned_dynamic_rules_filename FILE",
              "Open MPI applies these rules to non-commutative operations too, whose order some algorithms change."})};

  const MemoryFile file(tuning.rules_file);
  for (const Band& band : bands) {
    tuning.gains.push_back(band.measure(file.path(), point_done));
    tuning.mean_speedup *= std::pow(tuning.gains.back().mean_speedup, 1.0 / static_cast<double>(bands.size()));
  }
  return tuning;
}

}  // namespace mpiemu::study
