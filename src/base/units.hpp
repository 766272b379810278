#pragma once

#include <chrono>
#include <cstdint>
#include <limits>

// Only a plugin's build finds this, and every plugin comes here. See load_plugin().
#if __has_include(<mpiemu_stamp.hpp>)
#include <mpiemu_stamp.hpp>
#endif

namespace mpiemu {

// Instants and durations alike. Integer picoseconds make a run repeatable, and span 106 days.
using Time = std::chrono::duration<std::int64_t, std::pico>;
using Bytes = std::int64_t;
using Count = std::int64_t;
// A location in a rank's memory, which the simulator may not dereference.
using Address = std::uintptr_t;

constexpr double to_seconds(Time time) { return static_cast<double>(time.count()) / 1e12; }
constexpr Time from_picoseconds(double picoseconds) {
  return Time{static_cast<std::int64_t>(picoseconds + 0.5)};  // NOLINT(bugprone-incorrect-roundings): never negative
}
constexpr Time from_seconds(double seconds) { return from_picoseconds(seconds * 1e12); }

// Unlimited unless a figure is given.
struct Rate {
  double bytes_per_second = std::numeric_limits<double>::infinity();

  constexpr bool limited() const { return bytes_per_second < std::numeric_limits<double>::infinity(); }
  friend constexpr auto operator<=>(const Rate&, const Rate&) = default;
};

constexpr Time operator/(Bytes bytes, Rate rate) {
  return from_picoseconds(static_cast<double>(bytes) * 1e12 / rate.bytes_per_second);
}

}  // namespace mpiemu
