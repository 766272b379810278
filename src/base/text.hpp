#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mpiemu {

// The pieces between separators, without the spaces around them. Empty ones are kept, so there is at least one.
std::vector<std::string> split(std::string_view text, char separator);

}  // namespace mpiemu
