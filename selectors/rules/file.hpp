#pragma once

#include <set>

#include "selectors/rules/table.hpp"
#include "selectors/rules/version.hpp"

// Open MPI's dynamic rules files. Each reader throws Error, with the place and the cause.
namespace mpiemu::selectors {

struct RulesReading {
  OpenMpiVersion version{{4, 1}};
  // If not, it is read as ours: in any version's format, with names for algorithms, and with a plugin's.
  bool is_exact = false;
  std::set<std::string> notes;  // what was passed over
};

// In either format. Where the exact version would discard the file, the table is empty and a note says why.
RuleTable parse_rules(const std::string& text, const std::string& path, RulesReading& reading);

RuleTable parse_classic_rules(const std::string& text, const std::string& path, RulesReading& reading);
RuleTable parse_json_rules(const std::string& given, const std::string& path);

// The table's ranges must be closed. Each line of `heading` becomes a comment, and so does an algorithm that the
// version lacks, which only we then read.
std::string classic_rules_text(const RuleTable& table, OpenMpiVersion version, const std::vector<std::string>& heading);

// The version that classic_rules_text() wrote this for.
std::optional<OpenMpiVersion> version_of_rules(const std::string& text);

// Whether Open MPI's tuned component has algorithms for it.
bool is_tunable(Collective collective);

}  // namespace mpiemu::selectors
