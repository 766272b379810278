#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mpiemu {

// The pieces between separators, without the spaces around them. Empty ones are kept, so there is at least one.
std::vector<std::string> split(std::string_view text, char separator);

// Whichever system ended them, without the spaces around them. A no-break space counts as a space.
std::vector<std::string> lines_of(std::string text);

// What lies between runs of white space.
std::vector<std::string> words_of(const std::string& text);

// CRC-32, as eight hexadecimal digits.
std::string checksum_of(std::string_view bytes);

}  // namespace mpiemu
