#include "study/tune/search.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "study/tune/trials.hpp"

namespace mpiemu::study {
namespace {

using selectors::OpenMpiVersion;
using selectors::RuleTable;
using Option = Trials::Option;

// A rule must gain this much to earn its line.
constexpr double worth_a_rule = 1.03;
// The most that it may lose on a call that is tried. Between the grid's rank counts, most are not tried.
constexpr double most_loss_on_the_grid = 1.05;
constexpr double most_loss_off_the_grid = 1.0;
constexpr std::size_t finalists = 3;
constexpr std::array<Bytes, 3> segment_sizes = {8192, 32768, 131072};
constexpr int library_choice = -1;

std::vector<Option> options_for(Collective collective, OpenMpiVersion version) {
  std::vector<Option> options;
  for (const colls::Algorithm* algorithm : colls::algorithms_of(collective)) {
    if (!version.has(*algorithm) && !colls::is_from_a_plugin(*algorithm)) continue;
    // A rules file sets the number of chains, but no radix.
    for (const int fanout : algorithm->name == "chain" ? std::vector{2, 4} : std::vector{0}) {
      options.push_back({.algorithm = algorithm, .parameters = {.fanout = fanout}});
      if (algorithm->takes == colls::Takes::nothing) continue;
      for (const Bytes segsize : segment_sizes)
        options.push_back({.algorithm = algorithm, .parameters = {segsize, fanout}});
    }
  }
  return options;
}

bool is_the_same(const Option& a, const Option& b) {
  return a.algorithm == b.algorithm && a.parameters.segsize == b.parameters.segsize &&
         a.parameters.fanout == b.parameters.fanout;
}

// All options race on the grid; the best of them then compete for each octave of sizes, first
// on the grid's rank counts and then on those between.
class Search {
 public:
  Search(const sim::Job& plain, const sim::Job& tuned, Collective collective, const Grid& grid, OpenMpiVersion version,
         const std::vector<RankBand>& bands)
      : trials_(plain, tuned, collective),
        options_(options_for(collective, version)),
        grid_sizes_(collective == Collective::barrier ? std::vector<Bytes>{1} : grid.sizes),
        sizes_(collective, version, grid_sizes_),
        bands_(bands),
        chosen_(bands.size(), std::vector<int>(sizes_.cells(), library_choice)) {}

  std::vector<RuleTable::Band> run(const std::function<void()>& band_done) {
    for (const bool on_the_grid : {true, false}) {
      for (std::size_t band = 0; band < bands_.size(); ++band) {
        if (bands_[band].is_on_the_grid != on_the_grid) continue;
        on_the_grid ? choose_by_race(band) : choose_from_neighbours(band);
        band_done();
      }
    }
    return rules();
  }

 private:
  // The fastest few, each the best of its algorithm.
  std::vector<double> race(int ranks, Bytes size) {
    std::multimap<double, std::size_t, std::greater<>> by_speedup;
    for (std::size_t at = 0; at < options_.size(); ++at) {
      const Option& option = options_[at];
      if (option.parameters.segsize < size && (option.algorithm->name != "two_proc" || ranks == 2))
        by_speedup.emplace(trials_.speedup(option, ranks, size), at);
    }
    std::set<const colls::Algorithm*> seen;
    std::vector<double> best;
    for (const auto& [speedup, at] : by_speedup) {
      if (best.size() < finalists && seen.insert(options_[at].algorithm).second)
        best.push_back(static_cast<double>(at));
    }
    return best;
  }

  void choose_by_race(std::size_t band) {
    const int ranks = bands_[band].probes.front();
    const auto best =
        numbers_in_parallel(grid_sizes_.size(), [&](std::size_t at) { return race(ranks, grid_sizes_[at]); });
    choose(band, [&](int cell) {
      const Range blocks = sizes_.blocks_in(cell, bands_[band], ranks);
      std::set<int> candidates;
      for (std::size_t at = 0; at < grid_sizes_.size(); ++at) {
        const bool is_near = (at + 1 == grid_sizes_.size() || grid_sizes_[at + 1] > blocks.least) &&
                             (at == 0 || grid_sizes_[at - 1] < blocks.most);
        if (is_near) candidates.insert(best[at].begin(), best[at].end());
      }
      return candidates;
    });
  }

  void choose_from_neighbours(std::size_t band) {
    std::array neighbours = {band, band};
    while (!bands_[neighbours[0]].is_on_the_grid) --neighbours[0];
    while (!bands_[neighbours[1]].is_on_the_grid) ++neighbours[1];
    choose(band, [&](int cell) {
      std::set<int> candidates = {chosen_[neighbours[0]][cell], chosen_[neighbours[1]][cell]};
      std::erase_if(candidates,
                    [&](int at) { return at == library_choice || options_[at].algorithm->name == "two_proc"; });
      return candidates;
    });
  }

  void choose(std::size_t band, const std::function<std::set<int>(int cell)>& candidates_for) {
    const auto winners = numbers_in_parallel(chosen_[band].size(), [&](std::size_t at) {
      const auto cell = static_cast<int>(at);
      return std::vector<double>{static_cast<double>(best_safe(bands_[band], cell, candidates_for(cell)))};
    });
    for (std::size_t cell = 0; cell < winners.size(); ++cell) chosen_[band][cell] = static_cast<int>(winners[cell][0]);
  }

  int best_safe(const RankBand& band, int cell, const std::set<int>& candidates) {
    const int first = band.probes.front();
    const Range blocks = sizes_.blocks_in(cell, band, first);
    std::multimap<double, int, std::greater<>> by_speedup;
    for (const int at : candidates) {
      by_speedup.emplace(std::sqrt(trials_.speedup(options_[at], first, blocks.least) *
                                   trials_.speedup(options_[at], first, blocks.most)),
                         at);
    }
    for (const auto& [speedup, at] : by_speedup) {
      const auto is_safe = [&, option = at](int ranks) {
        return trials_.is_safe(options_[option], ranks, sizes_.blocks_in(cell, band, ranks),
                               band.probes.size() == 1 ? most_loss_on_the_grid : most_loss_off_the_grid);
      };
      if (speedup >= worth_a_rule && std::ranges::all_of(band.probes, is_safe)) return at;
    }
    return library_choice;
  }

  // What has not been tried is left to the library.
  std::vector<RuleTable::Band> rules() const {
    std::vector<RuleTable::Band> all;
    const auto add_band = [&](Count ranks, const std::vector<Option>& list) {
      const auto is_equal = [](const Option& a, const Option& b) {
        return a.sizes.least == b.sizes.least && is_the_same(a, b);
      };
      if (all.empty() || !std::ranges::equal(all.back().rules, list, is_equal))
        all.push_back({.ranks = {ranks}, .rules = list});
    };
    if (bands_.front().ranks.least > 2) add_band(1, {Option{}});
    for (std::size_t band = 0; band < bands_.size(); ++band) {
      std::vector<Option> list;
      const auto add_rule = [&](Bytes from, Option option) {
        option.sizes.least = from;
        if (list.empty() || !is_the_same(list.back(), option)) list.push_back(option);
      };
      if (sizes_.of_cell(0, bands_[band]).least > 0) add_rule(0, {});
      for (int cell = 0; cell < sizes_.cells(); ++cell) {
        const int at = chosen_[band][cell];
        add_rule(sizes_.of_cell(cell, bands_[band]).least, at == library_choice ? Option{} : options_[at]);
      }
      if (const Bytes most = sizes_.of_cell(sizes_.cells() - 1, bands_[band]).most; most < Range{}.most)
        add_rule(most + 1, {});
      add_band(bands_[band].ranks.least, list);
    }
    add_band(bands_.back().ranks.most + 1, {Option{}});
    return all;
  }

  Trials trials_;
  std::vector<Option> options_;
  std::vector<Bytes> grid_sizes_;
  RuleSizes sizes_;
  const std::vector<RankBand>& bands_;
  std::vector<std::vector<int>> chosen_;  // by band and cell
};

}  // namespace

std::vector<RuleTable::Band> search_rules(const sim::Job& plain, const sim::Job& tuned, Collective collective,
                                          const Grid& grid, OpenMpiVersion version, const std::vector<RankBand>& bands,
                                          const std::function<void()>& band_done) {
  return Search(plain, tuned, collective, grid, version, bands).run(band_done);
}

}  // namespace mpiemu::study
