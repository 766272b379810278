#include "selectors/component.hpp"

#include <algorithm>
#include <cctype>

#include "base/error.hpp"
#include "selectors/stack.hpp"

namespace mpiemu::selectors {
namespace {

class RulesModule final : public Module {
 public:
  explicit RulesModule(std::shared_ptr<const Rules> rules) : rules_(std::move(rules)) {}
  std::optional<Decision> choose(const colls::Call& call) const override { return (*rules_)(call); }

 private:
  std::shared_ptr<const Rules> rules_;
};

}  // namespace

Function Function::named(std::string name) {
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  if (name.starts_with("mpi_")) name.erase(0, 4);
  const bool blocking = !name.starts_with('i');
  return {collective_named(name.substr(blocking ? 0 : 1)), blocking};
}

Module& Module::below(const colls::Call& call) const {
  return Stack::required(below_[Function::of(call).index()], call);
}

colls::Steps Module::run(const colls::Call& call) {
  const std::optional<Decision> decision = choose(call);
  return decision ? stack_->carry_out(*decision, call) : pass_down(call);
}

colls::Steps Module::pass_down(const colls::Call& call) { return below(call).run(call); }

Decision Module::decision_below(const colls::Call& call) const { return Stack::decide_from(below(call), call); }

Component component_of(std::string name, int priority, Rules rules) {
  const auto shared = std::make_shared<const Rules>(std::move(rules));
  return {std::move(name), priority, [shared](const colls::Shape&) { return std::make_unique<RulesModule>(shared); }};
}

}  // namespace mpiemu::selectors
