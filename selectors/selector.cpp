#include "selectors/selector.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/suggestion.hpp"

namespace mpiemu::selectors {
namespace {

std::vector<Selector>& registry() {
  static std::vector<Selector> selectors;
  return selectors;
}

}  // namespace

RegisterSelector::RegisterSelector(Selector selector) {
  std::erase_if(registry(), [&](const Selector& other) { return other.name == selector.name; });
  registry().insert(std::ranges::lower_bound(registry(), selector.name, {}, &Selector::name), selector);
}

const std::vector<Selector>& all_selectors() { return registry(); }

void Setup::include(std::string_view selector) {
  std::vector<std::string> names;
  for (const Selector& known : registry()) {
    if (known.name == selector) return known.build(*this);
    names.emplace_back(known.name);
  }
  throw Error("'{}' is neither a selector nor a rules file; {}", selector, suggest(selector, names));
}

}  // namespace mpiemu::selectors
