#pragma once

#include "study/tune/bands.hpp"

namespace mpiemu::study {

// One collective's rules. `tuned` is `plain` with those that have been found for others. Throws Error.
std::vector<selectors::RuleTable::Band> search_rules(const sim::Job& plain, const sim::Job& tuned,
                                                     Collective collective, const Grid& grid,
                                                     selectors::OpenMpiVersion version,
                                                     const std::vector<RankBand>& bands,
                                                     const std::function<void()>& band_done);

}  // namespace mpiemu::study
