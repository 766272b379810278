#include "platform/migration.hpp"

#include <nlohmann/json.hpp>

namespace mpiemu::platform {
namespace {

// The description is calibrate's own, or that of a copy of a shipped platform. If the user gave one, the heading tells.
bool is_calibrated_by_0_1(const Json& values, std::string_view text) {
  const Json& node = values["node"];
  if (values.contains("calibrated") || node.contains("message_bandwidth") || node.contains("core_memory_bandwidth"))
    return false;
  const Json description = values.value("description", Json());
  return text.starts_with("// Written by mpiemu calibrate.") || description == "calibrated from measurements" ||
         (description.is_string() && description.get<std::string>().ends_with("; calibrated"));
}

}  // namespace

// Release 0.1 fitted memory_bandwidth to messages alone, and compute would crawl at that rate.
void migrate(Json& values, std::string_view text) {
  if (!values.contains("node") || !values["node"].contains("memory_bandwidth") || !is_calibrated_by_0_1(values, text))
    return;
  Json& node = values["node"];
  node["message_bandwidth"] = node["memory_bandwidth"];
  node["memory_bandwidth"] = "unlimited";
}

}  // namespace mpiemu::platform
