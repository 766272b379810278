#pragma once

#include <limits>

#include "selectors/component.hpp"
#include "selectors/rules/version.hpp"

namespace mpiemu::selectors {

// Rules by number of ranks and then by size, as Open MPI keeps them. At each level the first range that fits applies.
struct RuleTable {
  struct Range {
    Count least = 0;
    Count most = std::numeric_limits<Count>::max();

    bool holds(Count value) const { return least <= value && value <= most; }
    // Such as "8 to 15 ranks".
    std::string text(std::string_view unit) const;
  };
  struct Rule {
    Range sizes;
    const colls::Algorithm* algorithm = nullptr;  // null leaves the choice to the component below
    colls::Parameters parameters;
    std::string reason;
    std::string failure;  // if not empty, a call that it fits ends with this Error
  };
  enum class Spread : std::uint8_t { any, single_node, one_per_node };
  struct Band {
    Range ranks;
    Spread spread = Spread::any;
    std::vector<Rule> rules;
  };

  std::array<std::vector<Band>, collective_names.size()> bands;

  std::vector<Band>& of(Collective collective) { return bands[static_cast<std::size_t>(collective)]; }
  const std::vector<Band>& of(Collective collective) const { return bands[static_cast<std::size_t>(collective)]; }
  std::optional<Decision> look_up(const colls::Call& call, Bytes size) const;

  // For a table of ascending lower bounds: ends each range where the next begins, and lets the first band reach down.
  void close_ranges();
};

// The size that a rules file's entries are compared with.
Bytes size_for_rules_file(const colls::Call& call, OpenMpiVersion version = {{4, 1}});

}  // namespace mpiemu::selectors
