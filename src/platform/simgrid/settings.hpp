#pragma once

#include <optional>
#include <string>
#include <vector>

namespace mpiemu::platform {

// What one of SimGrid's settings comes to here, whether a --cfg option gives it or a file's <config>.
struct Counterpart {
  std::vector<std::string> overrides;  // KEY=VALUE
  bool is_for_engine = false;          // a setting of SimGrid's network models,
  bool needs_engine = false;           // which asks for more than fair shares of the links as they are given
  bool needs_smpi_protocol = false;
};

// Nothing if it has none. Throws Error if the value is malformed.
std::optional<Counterpart> counterpart_of(const std::string& key, const std::string& value);

// Such as "2.5Gf". Throws Error.
double parse_flops(const std::string& text);
// Such as "yes" or "off". Throws Error.
bool parse_switch(const std::string& text);

}  // namespace mpiemu::platform
