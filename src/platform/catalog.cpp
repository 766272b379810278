#include "platform/catalog.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "platform/layers.hpp"
#include "platform/reading.hpp"
#include "platform/simgrid/implied.hpp"

namespace mpiemu::platform {
namespace {

void list_keys(const Field& field, const std::string& topology, std::vector<ResolvedPlatform::Row>& rows) {
  const Schema& schema = field.schema();
  const bool changes_links = field.key() == "network.bandwidth" || field.key() == "network.latency";
  if (!(changes_links || schema.applies_to(topology)) || schema.is_read_only()) return;
  if (!schema.allows_type("object")) {
    rows.push_back({field.key(), field ? field.text() : "", field.description()});
    return;
  }
  std::vector<std::string> names = schema.takes_any_member() ? field.names() : schema.member_names();
  // A platform without noise or changed links still shows their keys.
  if (names.empty() && (field.key().starts_with("noise.") || field.key() == "network.link")) names = {"NAME"};
  for (const std::string& name : names) list_keys(field[name], topology, rows);
}

}  // namespace

std::string ResolvedPlatform::value_of(const std::string& key) const {
  const auto row = std::ranges::find(rows, key, &Row::key);
  return row == rows.end() ? "" : row->value;
}

std::vector<ShippedPlatform> shipped_platforms() {
  std::vector<ShippedPlatform> platforms;
  for (const std::string& name : shipped_names()) platforms.push_back({name, resolve_platform(name).description});
  return platforms;
}

std::vector<std::string> files_of_platform(const std::string& platform, const std::vector<std::string>& overrides) {
  std::vector<Layer> layers = read_layers(platform);
  layers.push_back(read_overrides(overrides));
  const Implied implied = add_implied_keys(layers);
  std::vector<std::string> files;
  for (const Layer& layer : layers) {
    if (!layer.path.empty()) files.push_back(layer.path);
    for (const char* key : {"/network/file", "/mpi/selector"}) {
      const Json::json_pointer at(key);
      if (layer.values->contains(at) && layer.values->at(at).is_string()) files.push_back(layer.values->at(at));
    }
    if (!is_simgrid_platform(layer.source)) continue;
    for (const std::string& profile : implied.survey.profiles)
      files.push_back(std::filesystem::path(layer.source).parent_path() / profile);
  }
  return files;
}

void check_override(const std::string& assignment) { read_overrides({assignment}); }

ResolvedPlatform resolve_platform(const std::string& platform, const std::vector<std::string>& overrides) {
  Document document(platform, overrides);
  const Field root = document.root();
  const Platform read = read_platform(root);
  for (const std::string& name : root["protocols"].names()) {
    if (!read.protocols.contains(name)) document.drop("protocols", name);
  }
  // In a file that stands alone, a count that no longer divides the cores would be an error.
  for (const auto& [key, in_effect] :
       {std::pair{"numa_domains", read.node.numa_domains}, {"cores_per_l3", read.node.cores_per_l3}}) {
    const Field count = root["node"][key];
    if (count && root["node"]["cores_per_socket"].is_given() && count.integer() != in_effect)
      document.drop("node", key);
  }
  ResolvedPlatform resolved{read.name, read.description, read.protocols, read.compute, {}, root.text(2) + '\n'};
  list_keys(root, root["network"]["topology"].text(), resolved.rows);
  return resolved;
}

std::string calibrated_override(const std::set<Input>& inputs) {
  std::string list;
  for (const Input input : inputs) list += fmt::format(R"({}"{}")", list.empty() ? "" : ",", name_of(input));
  return "calibrated=[" + list + "]";
}

}  // namespace mpiemu::platform
