#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace mpiemu::platform {

using Json = nlohmann::json;

// Comments are allowed; a repeated key or deep nesting is not. Throws Error, which starts with `source`.
Json parse_json(std::string_view text, const std::string& source);

// The line on which a key such as "links[2].from" stands in a valid text.
int line_of_key(const std::string& text, const std::string& key);

// On one line unless `indent` is given.
std::string json_text(const Json& value, int indent = -1);

// "network" and "latency" give "network.latency".
inline std::string child_key(const std::string& parent, const std::string& name) {
  return parent.empty() ? name : parent + "." + name;
}

}  // namespace mpiemu::platform
