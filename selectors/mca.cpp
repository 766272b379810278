#include "selectors/mca.hpp"

#include "base/error.hpp"
#include "base/numbers.hpp"

namespace mpiemu::selectors {

Mca::Mca(const Environment& environment) {
  for (const auto& [name, value] : environment) {
    if (name.starts_with("OMPI_MCA_coll") && !value.empty()) values_.emplace(name.substr(prefix.size()), value);
  }
}

std::optional<std::string> Mca::text(const std::string& name) {
  const auto found = values_.find(name);
  if (found == values_.end()) return std::nullopt;
  read_.insert(name);
  return found->second;
}

Count Mca::number(const std::string& name, Count unset, Count least) {
  const std::optional<std::string> given = text(name);
  if (!given) return unset;
  const std::optional<Count> value = given->starts_with('-') ? parse_number(*given) : parse_library_size(*given);
  if (!value || *value < least || *value > INT32_MAX) {
    throw Error("{}: expected a whole number from {} to {}, not '{}'", name, least, INT32_MAX, *given);
  }
  return *value;
}

bool Mca::flag(const std::string& name, bool unset) {
  const std::optional<std::string> given = text(name);
  if (!given) return unset;
  const std::optional<bool> value = parse_library_flag(*given);
  if (!value) throw Error("{}: expected 0 or 1, not '{}'", name, *given);
  return *value;
}

std::vector<std::string> Mca::applied() const {
  std::vector<std::string> settings;
  settings.reserve(read_.size());
  for (const std::string& name : read_) settings.push_back(fmt::format("{}{}={}", prefix, name, values_.at(name)));
  return settings;
}

std::vector<std::string> Mca::unread() const {
  std::vector<std::string> names;
  for (const auto& entry : values_) {
    if (!read_.contains(entry.first)) names.push_back(entry.first);
  }
  return names;
}

}  // namespace mpiemu::selectors
