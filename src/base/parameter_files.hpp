#pragma once

#include <vector>

#include "base/environment.hpp"

// Open MPI's files of parameters: those of --tune, -am and mca_base_param_files, or else ~/.openmpi/mca-params.conf.
namespace mpiemu {

// What stands in the environment once they have been read. It is Open MPI's word for no files.
inline constexpr std::string_view parameter_files_variable = "OMPI_MCA_mca_base_param_files";

// The strongest first.
std::vector<std::string> parameter_files(const Environment& environment);

// Adds what they and mca_base_env_list set. A file's parameters yield to both environments, and its variables only to
// the given one. Throws Error, with the file and the line.
Environment with_parameter_files(Environment given, Environment inherited = {});

}  // namespace mpiemu
