#pragma once

#include "study/collective_case.hpp"

namespace mpiemu::study {

// What is wrong with the result of the algorithm that the job chooses for a call, and which step is to blame; or
// nothing. It follows where each byte comes from, also from the last root, in place and with unequal blocks. Throws
// Error for a bad job.
std::optional<std::string> find_wrong_result(const sim::Job& job, const CollectiveCase& call);

}  // namespace mpiemu::study
