#pragma once

#include "selectors/rules/table.hpp"

// Open MPI's dynamic rules files. Each reader throws Error, with the place and the cause.
namespace mpiemu::selectors {

// In either format. Open MPI 1.6 and 1.10 number scan, scatter and scatterv differently.
RuleTable read_rules_file(const std::string& path, bool old_collective_numbers = false);

RuleTable parse_classic_rules(const std::string& text, const std::string& path, bool old_collective_numbers);
RuleTable parse_json_rules(const std::string& text, const std::string& path);

// The table's ranges must be closed, and its algorithms Open MPI's. Each line of `heading` becomes a comment.
std::string classic_rules_text(const RuleTable& table, const std::vector<std::string>& heading);

// Whether Open MPI's tuned component has algorithms for it.
bool is_tunable(Collective collective);

}  // namespace mpiemu::selectors
