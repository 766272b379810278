#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mpiemu {

// The end of a message about an unknown name: "did you mean 'x'?" if one is close, else "expected one of: x, y".
std::string suggest(std::string_view unknown, const std::vector<std::string>& known);

}  // namespace mpiemu
