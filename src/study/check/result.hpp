#pragma once

#include "study/collective_case.hpp"

namespace mpiemu::study {

// What is wrong with the result of the algorithm that the job chooses for a call, and which step is to blame; or
// nothing. It follows where each byte comes from, from the first root and the last. Throws Error for a bad job.
std::optional<std::string> find_wrong_result(const sim::Job& job, CollectiveCase call);

}  // namespace mpiemu::study
