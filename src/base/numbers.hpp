#pragma once

#include <optional>
#include <string_view>

#include "base/units.hpp"

// Each gives nothing unless the whole text is what it expects.
namespace mpiemu {

std::optional<Count> parse_number(std::string_view text, int base = 10);

// A size as MPI libraries read it: digits, then perhaps K, M or G for powers of 1024, then perhaps B, in either case.
std::optional<Bytes> parse_library_size(std::string_view text);
inline constexpr std::string_view a_library_size = "a size such as 8192 or 64K";

// A number, or true, yes, enabled and their opposites.
std::optional<bool> parse_library_flag(std::string_view text);

constexpr int divided_up(int dividend, int divisor) { return dividend / divisor + (dividend % divisor > 0 ? 1 : 0); }

}  // namespace mpiemu
