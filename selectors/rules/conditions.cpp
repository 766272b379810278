#include "selectors/rules/conditions.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mpiemu::selectors {
namespace {

Facts facts_of(const colls::Call& call) {
  const CollectiveArguments& arguments = call.arguments;
  const auto counts =
      arguments.collective == Collective::reduce_scatter ? arguments.input.counts : std::span<const Count>();
  const int nodes = call.shape == nullptr ? 0 : call.shape->nodes();
  const bool shares_nodes = nodes > 0 && nodes < call.size;
  return {.p = call.size,
          .block = static_cast<double>(block_size(call)),
          .total = static_cast<double>(total_size(call)),
          .count = call.count(),
          .commutative = arguments.commutative,
          .user_operation = arguments.user_operation,
          .in_place = arguments.in_place,
          .power_of_two = colls::is_power_of_two(call.size),
          .halves_evenly = call.count() >= colls::power_of_two_within(call.size),
          .has_empty_block = std::ranges::find(counts, 0) != counts.end(),
          .has_equal_blocks = std::ranges::adjacent_find(counts, std::not_equal_to{}) == counts.end(),
          .blocking = arguments.blocking,
          .root = arguments.root,
          .nodes = nodes,
          .shares_nodes = shares_nodes,
          .consecutive_nodes = shares_nodes && call.shape->is_consecutive(),
          .element = static_cast<double>(call.element_size())};
}

struct Resolved {
  bool (*holds)(const Facts&);
  const colls::Algorithm* algorithm;
  colls::Parameters parameters;
  std::string reason;
};

}  // namespace

Rules first_that_holds(std::string_view source, Calls calls, const std::vector<ConditionalRule>& rules) {
  std::array<std::vector<Resolved>, collective_names.size()> lists;
  for (const ConditionalRule& rule : rules) {
    lists[static_cast<std::size_t>(rule.collective)].push_back(
        {rule.condition.holds, &colls::find_algorithm(rule.collective, rule.algorithm), rule.parameters,
         fmt::format("{}: {}", source, rule.condition.text)});
  }
  return [lists = std::move(lists), calls](const colls::Call& call) -> std::optional<Decision> {
    if (calls != Calls::all && call.arguments.blocking != (calls == Calls::blocking)) return std::nullopt;
    const std::vector<Resolved>& list = lists[static_cast<std::size_t>(call.arguments.collective)];
    if (list.empty()) return std::nullopt;
    const Facts facts = facts_of(call);
    for (const Resolved& rule : list) {
      if (rule.holds(facts)) return Decision{rule.algorithm, rule.parameters, rule.reason};
    }
    return std::nullopt;
  };
}

}  // namespace mpiemu::selectors
