#include "platform/quantity.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <span>

namespace mpiemu::platform {
namespace {

struct Unit {
  std::string_view name;
  double size;
};
using Units = std::span<const Unit>;

// The two spellings of micro are the micro sign and the Greek letter.
constexpr auto time_units = std::to_array<Unit>(
    {{"ps", 1}, {"ns", 1e3}, {"us", 1e6}, {"ms", 1e9}, {"s", 1e12}, {"\u00b5s", 1e6}, {"\u03bcs", 1e6}});
constexpr auto prefixes = std::to_array<Unit>({{"", 1},
                                               {"k", 1e3},
                                               {"K", 1e3},
                                               {"M", 1e6},
                                               {"G", 1e9},
                                               {"T", 1e12},
                                               {"Ki", 0x1p10},
                                               {"Mi", 0x1p20},
                                               {"Gi", 0x1p30},
                                               {"Ti", 0x1p40}});
constexpr auto no_prefix = std::to_array<Unit>({{"", 1}});
constexpr auto rate_units =
    std::to_array<Unit>({{"B/s", 1}, {"Bps", 1}, {"b/s", 0.125}, {"bps", 0.125}, {"bit/s", 0.125}});

// Leaves room to add a few such values in 64 bits.
constexpr double largest_quantity = 1e18;

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

std::optional<double> parse_quantity(std::string_view text, Units allowed_prefixes, Units units) {
  text = trimmed(text);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || std::signbit(number)) return std::nullopt;
  const std::string_view suffix = trimmed({end, text.end()});
  for (const Unit& prefix : allowed_prefixes) {
    if (!suffix.starts_with(prefix.name)) continue;
    const auto unit = std::ranges::find(units, suffix.substr(prefix.name.size()), &Unit::name);
    if (unit == units.end()) continue;
    const double value = number * prefix.size * unit->size;
    if (value <= largest_quantity) return value;
  }
  return std::nullopt;
}

std::string format_quantity(double value, Units ascending) {
  const Unit* unit = &ascending.front();
  for (const Unit& larger : ascending) {
    // What four digits round up to a unit is shown in that unit.
    if (std::abs(value) >= larger.size * 0.99995) unit = &larger;
  }
  const double number = value / unit->size;
  return std::abs(number) < 1000 ? fmt::format("{:.4g} {}", number, unit->name)
                                 : fmt::format("{:.0f} {}", number, unit->name);
}

}  // namespace

std::optional<Time> parse_time(std::string_view text) {
  if (trimmed(text) == "0") return Time{};
  const auto picoseconds = parse_quantity(text, no_prefix, time_units);
  if (!picoseconds) return std::nullopt;
  return from_picoseconds(*picoseconds);
}

std::optional<Bytes> parse_bytes(std::string_view text) {
  auto bytes = parse_quantity(text, prefixes, std::to_array<Unit>({{"B", 1}}));
  if (!bytes) bytes = parse_quantity(text, no_prefix, no_prefix);
  // "1.1kB" is whole although its product in binary is not quite.
  if (!bytes || std::abs(*bytes - std::round(*bytes)) > *bytes * 1e-15) return std::nullopt;
  return std::llround(*bytes);
}

std::optional<Rate> parse_rate(std::string_view text) {
  if (trimmed(text) == "unlimited") return Rate{};
  const auto rate = parse_quantity(text, prefixes, rate_units);
  if (!rate || *rate < 1e-3) return std::nullopt;
  return Rate{*rate};
}

std::optional<double> parse_power(std::string_view text) {
  if (trimmed(text) == "0") return 0;
  return parse_quantity(text, no_prefix, std::to_array<Unit>({{"mW", 1e-3}, {"W", 1}, {"kW", 1e3}}));
}

std::optional<Time> parse_period(std::string_view text) {
  if (trimmed(text) == "unlimited") return Time{};
  const auto per_second = parse_quantity(text, prefixes, std::to_array<Unit>({{"/s", 1}}));
  if (!per_second || *per_second < 1) return std::nullopt;
  return from_seconds(1 / *per_second);
}

std::string format_time(Time time) {
  if (time == Time{}) return "0 s";
  return format_quantity(static_cast<double>(time.count()), Units(time_units).first(5));
}

std::string format_time(Time time, double uncertainty) {
  const auto picoseconds = static_cast<double>(time.count());
  if (picoseconds * uncertainty < 1) return format_time(time);
  const double step = std::pow(10, std::floor(std::log10(picoseconds * std::min(2 * uncertainty, 0.1))));
  return format_time(from_picoseconds(std::round(picoseconds / step) * step));
}

std::string format_bytes(Bytes bytes) {
  return format_quantity(
      static_cast<double>(bytes),
      std::to_array<Unit>({{"B", 1}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}}));
}

std::string format_rate(Rate rate) {
  if (!rate.limited()) return "unlimited";
  return format_quantity(
      rate.bytes_per_second,
      std::to_array<Unit>({{"B/s", 1}, {"kB/s", 1e3}, {"MB/s", 1e6}, {"GB/s", 1e9}, {"TB/s", 1e12}}));
}

std::string format_energy(double joules) {
  if (joules == 0) return "0 J";
  return format_quantity(
      joules, std::to_array<Unit>({{"uJ", 1e-6}, {"mJ", 1e-3}, {"J", 1}, {"kJ", 1e3}, {"MJ", 1e6}, {"GJ", 1e9}}));
}

}  // namespace mpiemu::platform
