#include "selectors/rules/table.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "selectors/rules/sizes.hpp"

namespace mpiemu::selectors {
namespace {

bool has_spread(const colls::Call& call, RuleTable::Spread spread) {
  if (spread == RuleTable::Spread::any) return true;
  return call.shape != nullptr && call.shape->nodes() == (spread == RuleTable::Spread::single_node ? 1 : call.size);
}

}  // namespace

std::string RuleTable::Range::text(std::string_view unit) const {
  if (most == Range{}.most)
    return least == 0 ? fmt::format("any number of {}", unit) : fmt::format("{} {} or more", least, unit);
  if (least == most) return fmt::format("{} {}", least, unit);
  return least == 0 ? fmt::format("up to {} {}", most, unit) : fmt::format("{} to {} {}", least, most, unit);
}

std::optional<Decision> RuleTable::look_up(const colls::Call& call, Bytes size) const {
  for (const Band& band : of(call.arguments.collective)) {
    if (!band.ranks.holds(call.size) || !has_spread(call, band.spread)) continue;
    for (const Rule& rule : band.rules) {
      if (!rule.sizes.holds(size)) continue;
      if (!rule.failure.empty()) throw Error("{}", rule.failure);
      return rule.algorithm == nullptr ? std::nullopt
                                       : std::optional(Decision{rule.algorithm, rule.parameters, rule.reason});
    }
    break;
  }
  return std::nullopt;
}

void RuleTable::close_ranges() {
  for (std::vector<Band>& list : bands) {
    for (std::size_t at = 1; at < list.size(); ++at) list[at - 1].ranks.most = list[at].ranks.least - 1;
    if (!list.empty()) list.front().ranks.least = 0;
    for (Band& band : list) {
      for (std::size_t at = 1; at < band.rules.size(); ++at)
        band.rules[at - 1].sizes.most = band.rules[at].sizes.least - 1;
    }
  }
}

Bytes size_for_rules_file(const colls::Call& call, OpenMpiVersion version) {
  switch (call.arguments.collective) {
    case Collective::allgatherv: return version.is_before(4, 1) ? total_size(call) : block_size(call);
    case Collective::exscan:
    case Collective::scan: return call.size * call.element_size();
    default: return total_size(call);
  }
}

}  // namespace mpiemu::selectors
