#include "tests/support/paths.hpp"

namespace mpiemu::tests {

std::string source_path(const std::string& relative) { return MPIEMU_SOURCE_DIR "/" + relative; }
std::string build_path(const std::string& relative) { return MPIEMU_BINARY_DIR "/" + relative; }

}  // namespace mpiemu::tests
