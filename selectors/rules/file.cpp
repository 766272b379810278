#include "selectors/rules/file.hpp"

#include "base/error.hpp"

namespace mpiemu::selectors {

bool is_tunable(Collective collective) { return OpenMpiVersion{{5}}.highest_algorithm(collective) > 0; }

RuleTable parse_rules(const std::string& text, const std::string& path, RulesReading& reading) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  const bool is_json = first != std::string::npos && (text[first] == '{' || text[first] == '/');
  if (!reading.is_exact) return is_json ? parse_json_rules(text, path) : parse_classic_rules(text, path, reading);
  try {
    if (is_json) throw Error("{}: JSON needs Open MPI 6, or --selector FILE", path);
    return parse_classic_rules(text, path, reading);
  } catch (const Error& error) {
    reading.notes = {
        fmt::format("the rules file has no effect, as in Open MPI {}: {}", reading.version.name(), error.what())};
    return {};
  }
}

}  // namespace mpiemu::selectors
