#pragma once

#include "base/environment.hpp"

// Which of this process's variables belong to a study, and which only to the place where it runs.
namespace mpiemu::study {

// Without what a batch system has added.
Environment variables_that_count();

// Those of them that change a run although the program is never seen to read them: the MPI library's, and those that
// are read at loading, such as OpenMP's.
Environment inherited_settings();
bool is_read_at_loading(std::string_view name);

// For a shard in a job, which then has the settings of the process that submitted it, and counts only the variables
// that that one had. The text holds no other values.
std::string describe_variables();
void adopt_variables(const std::string& description);

}  // namespace mpiemu::study
