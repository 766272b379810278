#include <algorithm>
#include <sstream>

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "base/suggestion.hpp"
#include "platform/quantity.hpp"
#include "selectors/components/components.hpp"

namespace mpiemu::selectors {
namespace {

void set_parameter(const std::string& setting, Decision& decision) {
  const std::size_t equals = setting.find('=');
  const std::string key = setting.substr(0, equals);
  const std::string text = equals == std::string::npos ? "" : setting.substr(equals + 1);
  const std::vector<std::string> keys = {"segsize", "fanout", "max_requests"};
  if (std::ranges::count(keys, key) == 0) throw Error("unknown parameter '{}'; {}", key, suggest(key, keys));
  std::optional<Count> value = key == "segsize" ? platform::parse_bytes(text) : parse_number(text);
  if (!value && key == "segsize") value = parse_library_size(text);
  if (!value || *value < 0 || *value > INT32_MAX)
    throw Error("{}: expected a number from 0 to {}, not '{}'", key, INT32_MAX, text);
  if (key == "segsize") decision.parameters.segsize = *value;
  if (key == "fanout") decision.parameters.fanout = static_cast<int>(*value);
  if (key == "max_requests") decision.parameters.max_requests = static_cast<int>(*value);
}

std::pair<Function, std::optional<Decision>> parse_assignment(const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos) throw Error("expected COLLECTIVE=ALGORITHM, as in bcast=binomial");
  const Function function = Function::named(assignment.substr(0, equals));
  std::istringstream parts(assignment.substr(equals + 1));
  std::string part;
  std::getline(parts, part, ',');
  if (part == "0" || part == "ignore") return {function, std::nullopt};
  Decision decision{&colls::find_algorithm(function.collective, part), {}, "forced by --algorithm", true};
  // Open MPI's default, both for chains and for a radix.
  if (decision.algorithm->takes == colls::Takes::segsize_and_fanout) decision.parameters.fanout = 4;
  while (std::getline(parts, part, ',')) set_parameter(part, decision);
  return {function, decision};
}

}  // namespace

void add_forced(Setup& setup, const std::vector<std::string>& assignments) {
  if (assignments.empty()) return;
  std::array<std::optional<Decision>, Function::total> decisions;
  for (const std::string& assignment : assignments) {
    try {
      const auto [function, decision] = parse_assignment(assignment);
      if (decision && decision->algorithm->name == "hardware" && !setup.has_collective_hardware) {
        throw Error("the platform has no collective_hardware");
      }
      decisions[function.index()] = decision;
    } catch (const Error& error) {
      throw Error("--algorithm {}: {}", assignment, error.what());
    }
  }
  // Only wrappers stay above it.
  int priority = 0;
  for (const Component& component : setup.components) {
    if (component.name != "sync" && component.name != "demo") priority = std::max(priority, component.priority);
  }
  setup.components.push_back(component_of("forced", priority, [decisions](const colls::Call& call) {
    const std::optional<Decision>& decision = decisions[Function::of(call).index()];
    // The levels of a two-level algorithm choose for themselves.
    return decision && call.shape == nullptr && decision->algorithm->id == 0 ? std::nullopt : decision;
  }));
}

}  // namespace mpiemu::selectors
