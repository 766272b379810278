#pragma once

#include "colls/call.hpp"
#include "study/check/symbolic_memory.hpp"

namespace mpiemu::study {

// Takes every rank of a call through its steps, without time, and changes their memories as the steps would. Throws
// Error, naming the rank and the step, if one is not allowed or can never end, or if a rank leaves a barrier early.
void dry_run(const std::vector<colls::Call>& calls, std::vector<SymbolicMemory>& memories);

}  // namespace mpiemu::study
