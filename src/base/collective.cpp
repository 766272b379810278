#include "base/collective.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/suggestion.hpp"

namespace mpiemu {

Collective collective_named(std::string_view name) {
  const auto found = std::ranges::find(collective_names, name);
  if (found == collective_names.end()) {
    throw Error("unknown collective '{}'; {}", name, suggest(name, {collective_names.begin(), collective_names.end()}));
  }
  return static_cast<Collective>(found - collective_names.begin());
}

}  // namespace mpiemu
