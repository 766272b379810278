#include "study/tune/bands.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "base/numbers.hpp"

namespace mpiemu::study {
namespace {

// Both ends and the middle, odd and even, and the first count that fills its nodes with the one after it.
std::vector<int> probes_among(int least, int most, int ranks_per_node) {
  const int middle = (least + most) / 2;
  const int filling = divided_up(least, ranks_per_node) * ranks_per_node;
  std::set<int> probes = {least, least + 1, middle, middle + 1, most - 1, most, filling, filling + 1};
  std::erase_if(probes, [&](int ranks) { return ranks < least || ranks > most; });
  return {probes.begin(), probes.end()};
}

int octave_of(Bytes size) { return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(size))) - 1; }

}  // namespace

std::vector<RankBand> bands_between(const std::vector<int>& counts, int ranks_per_node) {
  std::set<int> starts = {ranks_per_node + 1};
  for (const int count : counts) starts.insert({count, count + 1});
  for (int power = 2; power < counts.back(); power *= 2) starts.insert({power, power + 1});
  std::vector<RankBand> bands;
  for (auto start = starts.find(counts.front()); *start <= counts.back(); ++start) {
    const int most = *std::next(start) - 1;
    bands.push_back(
        {{*start, most}, std::ranges::binary_search(counts, *start), probes_among(*start, most, ranks_per_node)});
  }
  return bands;
}

RuleSizes::RuleSizes(Collective collective, selectors::OpenMpiVersion version, const std::vector<Bytes>& grid)
    : first_octave_(octave_of(grid.front())), last_octave_(octave_of(grid.back())) {
  const auto looked_up_by = [&](Count bytes, int ranks) {
    CaseArguments arguments({{collective}, bytes}, ranks);
    return selectors::size_for_rules_file({arguments.of_rank(0), 0, ranks}, version);
  };
  is_looked_at_ = looked_up_by(1, 2) != looked_up_by(2, 2);
  grows_with_ranks_ = looked_up_by(1, 2) != looked_up_by(1, 3);
}

Range RuleSizes::of_cell(int cell, const RankBand& band) const {
  if (!is_looked_at_) return {};
  const Bytes least = factor(band.ranks.least) << (first_octave_ + cell);
  return {least, 2 * least - 1};
}

Range RuleSizes::blocks_in(int cell, const RankBand& band, int ranks) const {
  if (!is_looked_at_) return {Bytes{1} << first_octave_, (Bytes{2} << last_octave_) - 1};
  const Range sizes = of_cell(cell, band);
  return {(sizes.least + factor(ranks) - 1) / factor(ranks), sizes.most / factor(ranks)};
}

}  // namespace mpiemu::study
