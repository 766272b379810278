#pragma once

#include "colls/call.hpp"

namespace mpiemu::selectors {

inline constexpr Bytes K = 1024;
inline constexpr Bytes M = 1024 * K;

// Of the vector, or of one rank's block; the mean, rounded down, where blocks differ. Zero if a rank cannot know it.
Bytes block_size(const colls::Call& call);
// Of the vector, or of all ranks' blocks.
Bytes total_size(const colls::Call& call);

}  // namespace mpiemu::selectors
