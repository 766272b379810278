#pragma once

#include "selectors/rules/table.hpp"
#include "study/compare.hpp"

// How tuning divides the rank counts and the sizes.
namespace mpiemu::study {

using Range = selectors::RuleTable::Range;

// Rank counts that share their rules.
struct RankBand {
  Range ranks;
  bool is_on_the_grid = false;
  std::vector<int> probes;  // the counts on which a rule is tried
};

// From the first of the ascending counts to the last. Those between are cut where algorithms and default rules change
// their ways: at powers of two, and where a node is full.
std::vector<RankBand> bands_between(const std::vector<int>& counts, int ranks_per_node);

// How the size that a rule is looked up by follows from that of the vector or block.
class RuleSizes {
 public:
  RuleSizes(Collective collective, selectors::OpenMpiVersion version, const std::vector<Bytes>& grid);

  // Each is an octave and gets one rule. If the size is not looked at, there is one for all.
  int cells() const { return is_looked_at_ ? last_octave_ - first_octave_ + 1 : 1; }
  Range of_cell(int cell, const RankBand& band) const;
  // Of the vectors or blocks that a cell's rule gets on so many ranks.
  Range blocks_in(int cell, const RankBand& band, int ranks) const;

 private:
  Count factor(Count ranks) const { return grows_with_ranks_ ? ranks : 1; }

  bool is_looked_at_;
  bool grows_with_ranks_;
  int first_octave_;
  int last_octave_;
};

}  // namespace mpiemu::study
