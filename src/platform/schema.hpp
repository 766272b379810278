#pragma once

#include <optional>
#include <string>
#include <vector>

#include "platform/json_text.hpp"

namespace mpiemu::platform {

// What platforms/schema.json says about one key. Beside JSON Schema's keywords it has three of ours: "topologies" lists
// the only topologies that a key applies to, "excludes" the neighbouring keys that it is an alternative to, and
// "fallback" names the neighbour whose members stand in for an object's own, in place of defaults.
class Schema {
 public:
  static Schema root();

  // Nothing if no such key is allowed.
  std::optional<Schema> member(const std::string& name) const;
  Schema item() const;
  std::vector<std::string> member_names() const;

  // Null if the keyword is absent both here and in the definition that this key refers to.
  const Json& keyword(const char* name) const;
  bool allows_type(const std::string& type) const;
  bool applies_to(const std::string& topology) const;
  bool is_read_only() const;
  bool takes_any_member() const;
  bool excludes(const std::string& name) const;
  std::optional<std::string> fallback() const;

  // The complaints about a value or a member that does not fit.
  std::string mismatch(const Json& found) const;
  std::string unknown_member(const std::string& name) const;

  const Json& json() const { return *json_; }

 private:
  explicit Schema(const Json& json) : json_(&json) {}
  std::string expectation() const;

  const Json* json_;
};

struct Violation {
  std::string key;  // such as "network.links[2].from"
  std::string problem;
};

// The first place where a platform breaks the schema.
std::optional<Violation> find_violation(const Json& platform);

}  // namespace mpiemu::platform
