#pragma once

#include "observe/result.hpp"
#include "services/cluster.hpp"

namespace mpiemu::sim {

// Whether a variable is for the program, and not for the simulated MPI library.
bool is_for_the_program(const std::string& variable);

// Lists each of the library's variables among the settings that took effect, or in a note.
void report_settings(const services::Cluster& cluster, const Environment& environment, observe::Result& result);

}  // namespace mpiemu::sim
