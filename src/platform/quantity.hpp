#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/units.hpp"

namespace mpiemu::platform {

// Each gives nothing unless the whole text is such a quantity, finite and not negative.
std::optional<Time> parse_time(std::string_view text);     // "0.5us"
std::optional<Bytes> parse_bytes(std::string_view text);   // "64KiB", "4097"
std::optional<Rate> parse_rate(std::string_view text);     // "12.5GB/s", "100Gbps", "unlimited"; never zero
std::optional<double> parse_power(std::string_view text);  // "250W", in watts
// The time between events that come at a rate such as "150M/s"; zero for "unlimited".
std::optional<Time> parse_period(std::string_view text);

// For people: three or four significant digits in a fitting unit.
std::string format_time(Time time);
// With only the digits that an uncertainty of this share leaves.
std::string format_time(Time time, double uncertainty);
std::string format_bytes(Bytes bytes);
std::string format_rate(Rate rate);
std::string format_energy(double joules);

}  // namespace mpiemu::platform
