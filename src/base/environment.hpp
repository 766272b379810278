#pragma once

#include <map>
#include <string>

namespace mpiemu {

// Environment variables, passed in to the models that honour them. "--mca NAME" is OMPI_MCA_NAME.
using Environment = std::map<std::string, std::string, std::less<>>;

Environment process_environment();

}  // namespace mpiemu
