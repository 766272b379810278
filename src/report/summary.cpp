#include "report/summary.hpp"

#include <fmt/core.h>

#include <sstream>

#include "platform/quantity.hpp"
#include "report/table.hpp"

namespace mpiemu::report {
namespace {

using platform::format_bytes;
using platform::format_time;

constexpr int most_calls_shown = 5;

std::string with_separators(Count count) {
  std::string digits = std::to_string(count);
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, ",");
  return digits;
}

std::string counted(Count count, std::string_view noun) {
  return fmt::format("{} {}{}", with_separators(count), noun, count == 1 ? "" : "s");
}

// Of the mean rank's lifetime.
std::string share(Time part, const observe::Result& result) {
  const Time whole = result.compute + result.mpi + result.sleep;
  return fmt::format("{:.0f}%", whole > Time{} ? 100 * to_seconds(part) / to_seconds(whole) : 0.0);
}

std::string model(const observe::Result& result) {
  return fmt::format("platform {}, selector {}, compute {}, network {}", result.platform, result.selector,
                     result.compute_mode, result.flow_network ? "flow" : "hybrid");
}

std::string hosting(const observe::Result& result) {
  if (result.isolation != "process") return result.isolation.empty() ? "" : "fibers";
  return "processes, since " + result.isolation_reason;
}

std::string mean_rank(const observe::Result& result) {
  const auto part = [&](std::string_view name, Time time) {
    return fmt::format("{} {} ({})", name, format_time(time), share(time, result));
  };
  return part("compute", result.compute) + ", " + part("MPI", result.mpi) +
         (result.sleep > Time{} ? ", " + part("sleep", result.sleep) : "");
}

std::string costliest_calls(const observe::Result& result) {
  Table table;
  int shown = 0;
  for (const auto& function : result.functions) {
    if (function.time == Time{} || shown++ == most_calls_shown) break;
    table.add(
        {function.name, format_time(function.time), share(function.time, result), counted(function.calls, "call")});
  }
  return table.text();
}

std::string messages(const observe::Result& result) {
  Table table;
  table.add({"all", with_separators(result.messages), format_bytes(result.bytes)});
  for (const auto& protocol : result.protocols) {
    table.add({protocol.name, with_separators(protocol.messages), format_bytes(protocol.bytes)});
  }
  return result.messages == 0 ? "none" : table.text();
}

std::string algorithms(const observe::Result& result) {
  Table table;
  for (const auto& use : result.algorithms) table.add({use.collective, use.algorithm, counted(use.calls, "call")});
  return table.text();
}

std::string one_per_line(const std::vector<std::string>& items) {
  std::string text;
  for (const std::string& item : items) text += item + '\n';
  return text;
}

}  // namespace

std::string section(std::string_view label, const std::string& body) {
  std::string text;
  std::istringstream lines(body);
  for (std::string line; std::getline(lines, line); label = "") text += fmt::format("  {:<12}{}\n", label, line);
  return text;
}

std::string summary(const observe::Result& result) {
  return fmt::format("mpiemu: predicted time {} for {} on {}\n", format_time(result.predicted),
                     counted(result.ranks, "rank"), counted(result.nodes, "node")) +
         section("model", model(result)) + section("ranks", hosting(result)) + section("mean rank", mean_rank(result)) +
         section("costliest", costliest_calls(result)) + section("messages", messages(result)) +
         section("algorithms", algorithms(result)) + section("settings", one_per_line(result.settings)) +
         section("notes", one_per_line(result.notes));
}

}  // namespace mpiemu::report
