#include "report/summary.hpp"

#include <fmt/core.h>

#include <map>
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

std::string rounded(Time time, const observe::Result& result) { return format_time(time, result.uncertainty); }

// Of the mean rank's lifetime.
std::string share(Time part, const observe::Result& result) {
  const Time whole = result.compute + result.mpi + result.sleep;
  return fmt::format("{:.0f}%", whole > Time{} ? 100 * to_seconds(part) / to_seconds(whole) : 0.0);
}

std::string model(const observe::Result& result) {
  return fmt::format("platform {}, selector {}, compute {}, network {}", result.platform, result.selector,
                     result.compute_mode, result.network_mode()) +
         (result.network_reason.empty() ? "" : ", since " + result.network_reason);
}

std::string drawn(const observe::Result& result) {
  if (!result.seed) return "";
  const std::string what = result.has_noise && result.is_scattered ? "noise and allocation"
                           : result.has_noise                      ? "noise"
                                                                   : "allocation";
  if (result.repeats < 2)
    return fmt::format("{} from seed {}; --repeat N gives the range of N seeds", what, *result.seed);
  return fmt::format("{} from seed {}, and for the range up to {}", what, *result.seed,
                     *result.seed + result.repeats - 1);
}

std::string hosting(const observe::Result& result) {
  if (result.isolation != "process") return result.isolation.empty() ? "" : "fibers";
  return "processes, since " + result.isolation_reason;
}

std::string mean_rank(const observe::Result& result) {
  const auto part = [&](std::string_view name, Time time) {
    return fmt::format("{} {} ({})", name, rounded(time, result), share(time, result));
  };
  return part("compute", result.compute) + ", " + part("MPI", result.mpi) +
         (result.sleep > Time{} ? ", " + part("sleep", result.sleep) : "");
}

std::string range(const observe::Result& result) {
  if (!result.range) return "";
  return fmt::format("{} to {}, over {}", rounded(result.range->front(), result), rounded(result.range->back(), result),
                     counted(result.repeats, "run"));
}

std::string stages(const observe::Result& result) {
  std::string text;
  if (const auto& all = result.stages; all && all->main < result.predicted) {
    text = fmt::format("start-up {}, main part {}, shutdown {}\n", rounded(all->startup, result),
                       rounded(all->main, result), rounded(all->shutdown, result));
  }
  for (const observe::Result::Region& region : result.regions) {
    text += fmt::format("MPI_Pcontrol({}) {}, entered {}\n", region.level, rounded(region.time, result),
                        counted(region.entries, "time"));
  }
  return text;
}

std::string inputs(const observe::Result& result) {
  const auto list = [](std::string_view label, const std::vector<std::string>& names) {
    static const std::map<std::string, std::string> meanings = {{"cores", "the cores' speed"},
                                                                {"memory", "memory bandwidth"},
                                                                {"node", "messages in a node"},
                                                                {"network", "the network"}};
    std::string text;
    for (const std::string& name : names) text += (text.empty() ? std::string(label) : ", ") + meanings.at(name);
    return text.empty() ? text : text + '\n';
  };
  return list("calibrated: ", result.calibrated) + list("guessed: ", result.guessed);
}

std::string costliest_calls(const observe::Result& result) {
  Table table;
  int shown = 0;
  for (const auto& function : result.functions) {
    if (function.time == Time{} || shown++ == most_calls_shown) break;
    table.add(
        {function.name, rounded(function.time, result), share(function.time, result), counted(function.calls, "call")});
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

std::string energy(const observe::Result& result) {
  using platform::format_energy;
  if (!result.energy) return "";
  const Energy& used = *result.energy;
  return fmt::format("{}: hosts {}, links {}", format_energy(used.of_job()), format_energy(used.hosts),
                     format_energy(used.links)) +
         (used.unused > 0 ? fmt::format("; {} more in the rest of the platform", format_energy(used.unused)) : "");
}

std::string section(std::string_view label, const std::string& body) {
  std::string text;
  std::istringstream lines(body);
  for (std::string line; std::getline(lines, line); label = "") text += fmt::format("  {:<12}{}\n", label, line);
  return text;
}

std::string summary(const observe::Result& result) {
  return fmt::format("mpiemu: predicted time {} for {} on {}\n", rounded(result.predicted, result),
                     counted(result.ranks, "rank"), counted(result.nodes, "node")) +
         section("range", range(result)) + section("energy", energy(result)) + section("model", model(result)) +
         section("random", drawn(result)) + section("inputs", inputs(result)) + section("ranks", hosting(result)) +
         section("stages", stages(result)) + section("mean rank", mean_rank(result)) +
         section("costliest", costliest_calls(result)) + section("messages", messages(result)) +
         section("algorithms", algorithms(result)) + section("settings", one_per_line(result.settings)) +
         section("notes", one_per_line(result.notes));
}

}  // namespace mpiemu::report
