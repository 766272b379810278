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

// Another selector's module, for one function.
class Borrowed final : public Module {
 public:
  Borrowed(std::unique_ptr<Module> module, Function function) : module_(std::move(module)), function_(function) {}

  bool serves(Function function) const override { return function == function_ && module_->serves(function); }
  std::optional<Decision> choose(const colls::Call& call) const override { return module_->choose(call); }

 private:
  std::unique_ptr<Module> module_;
  Function function_;
};

void borrow(Setup& setup, const std::string& selector, Function function, int priority) {
  Setup other{Mca(Environment{}), setup.job_ranks, setup.has_collective_hardware};
  other.include(selector);
  std::ranges::stable_sort(other.components, {}, &Component::priority);
  for (const Component& component : other.components) {
    if (component.priority <= 0 || !component.intra) continue;
    const auto offer = [function, of_other = component.intra](const colls::Shape& shape) -> std::unique_ptr<Module> {
      std::unique_ptr<Module> module = of_other(shape);
      return module ? std::make_unique<Borrowed>(std::move(module), function) : nullptr;
    };
    setup.components.push_back({fmt::format("{}'s {}", selector, component.name), priority, offer});
  }
}

std::pair<Function, std::optional<Decision>> parse_assignment(const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos) throw Error("expected COLLECTIVE=ALGORITHM, as in bcast=binomial");
  const Function function = Function::named(assignment.substr(0, equals));
  std::istringstream parts(assignment.substr(equals + 1));
  std::string part;
  std::getline(parts, part, ',');
  if (part == "0" || part == "ignore" || part.starts_with("as:")) return {function, std::nullopt};
  Decision decision{&colls::find_algorithm(function.collective, part), {}, "forced by --algorithm", true};
  // Open MPI's default, both for chains and for a radix.
  if (decision.algorithm->takes == colls::Takes::segsize_and_fanout) decision.parameters.fanout = 4;
  while (std::getline(parts, part, ',')) set_parameter(part, decision);
  return {function, decision};
}

}  // namespace

void add_forced(Setup& setup, const std::vector<std::string>& assignments) {
  if (assignments.empty()) return;
  // Only wrappers stay above it.
  int priority = 0;
  for (const Component& component : setup.components) {
    if (component.name != "sync" && component.name != "demo") priority = std::max(priority, component.priority);
  }
  std::array<std::optional<Decision>, Function::total> decisions;
  for (const std::string& assignment : assignments) {
    try {
      const auto [function, decision] = parse_assignment(assignment);
      if (decision && decision->algorithm->name == "hardware" && !setup.has_collective_hardware) {
        throw Error("the platform has no collective_hardware");
      }
      decisions[function.index()] = decision;
      if (const std::size_t as = assignment.find("=as:"); as != std::string::npos)
        borrow(setup, assignment.substr(as + 4), function, priority);
    } catch (const Error& error) {
      throw Error("--algorithm {}: {}", assignment, error.what());
    }
  }
  setup.components.push_back(component_of("forced", priority, [decisions](const colls::Call& call) {
    const std::optional<Decision>& decision = decisions[Function::of(call).index()];
    // The levels of a two-level algorithm choose for themselves.
    return decision && call.shape == nullptr && decision->algorithm->id == 0 ? std::nullopt : decision;
  }));
}

}  // namespace mpiemu::selectors
