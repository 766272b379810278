#pragma once

#include "colls/parts/restrictions.hpp"
#include "selectors/component.hpp"
#include "selectors/rules/sizes.hpp"

// Rules as lists of conditions, of which the first that holds decides.
namespace mpiemu::selectors {

struct Facts {
  int p;
  double block;  // in bytes, as block_size() and total_size() give them
  double total;
  Count count;
  bool commutative;
  bool user_operation;
  bool in_place;
  bool power_of_two;
  bool halves_evenly;  // the vector has an element for each of the largest power of two of the ranks
  bool has_empty_block;
  bool has_equal_blocks;
  bool blocking;
  int root;
  // These are 0 and false in one level of a two-level algorithm.
  int nodes;
  bool shares_nodes;       // some node holds several ranks
  bool consecutive_nodes;  // and each holds a consecutive run of them
  double element;          // its size in bytes
};

struct Condition {
  std::string_view text;
  bool (*holds)(const Facts&);
};

// The condition's own text is the reason that users see, so the two cannot disagree.
#define WHEN(condition)                                                                                          \
  Condition {                                                                                                    \
    #condition, [](const Facts& facts) -> bool {                                                                 \
      [[maybe_unused]] const auto& [p, block, total, count, commutative, user_operation, in_place, power_of_two, \
                                    halves_evenly, has_empty_block, has_equal_blocks, blocking, root, nodes,     \
                                    shares_nodes, consecutive_nodes, element] = facts;                           \
      return condition;                                                                                          \
    }                                                                                                            \
  }
inline constexpr Condition otherwise{"no other rule applies", [](const Facts&) { return true; }};
inline constexpr Condition always{"always", otherwise.holds};

struct ConditionalRule {
  Collective collective;
  Condition condition;
  std::string_view algorithm;
  colls::Parameters parameters;
};

enum class Calls : std::uint8_t { blocking, non_blocking, all };

// `source` starts each reason.
Rules first_that_holds(std::string_view source, Calls calls, const std::vector<ConditionalRule>& rules);

}  // namespace mpiemu::selectors
