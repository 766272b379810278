#pragma once

#include <string>

namespace mpiemu::tests {

std::string source_path(const std::string& relative);
std::string build_path(const std::string& relative);

}  // namespace mpiemu::tests
