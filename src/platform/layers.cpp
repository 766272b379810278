#include "platform/layers.hpp"

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/installation.hpp"
#include "base/suggestion.hpp"
#include "base/text.hpp"
#include "platform/migration.hpp"
#include "platform/schema.hpp"
#include "platform/simgrid/survey.hpp"

namespace mpiemu::platform {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t longest_chain = 32;

fs::path shipped_folder() { return installed_path("share/mpiemu/platforms"); }

struct File {
  fs::path path;
  std::string source;  // how messages name it
  bool is_shipped = false;
};

// `context` starts a message, and says who named the platform.
File locate(const std::string& platform, const fs::path& folder, const std::string& context) {
  const std::vector<std::string> shipped = shipped_names();
  if (std::ranges::count(shipped, platform) > 0)
    return {shipped_folder() / (platform + ".json"), platform + ".json", true};
  const fs::path path = folder / platform;
  if (std::error_code ignored; !platform.empty() && fs::exists(path, ignored)) return {path, path};
  if (platform.find_first_of("/.") != std::string::npos) throw Error("{}there is no file {}", context, path.string());
  throw Error("{}'{}' is neither a shipped platform nor a file; {}", context, platform, suggest(platform, shipped));
}

// Programs that write JSON often give 4 as 4.0.
void make_whole(Json& value) {
  if (value.is_structured()) std::ranges::for_each(value, make_whole);
  if (value.is_number_float() && std::abs(value.get<double>()) < 1e15 && value == std::trunc(value.get<double>()))
    value = value.get<std::int64_t>();
}

Json read_values(const File& file) {
  if (is_simgrid_platform(file.source)) {
    return {{"network", {{"topology", "simgrid"}, {"file", file.path.string()}}}};
  }
  const std::string text = read_text_file(file.path);
  if (text.starts_with('<')) throw Error("{}: the name of a SimGrid XML file must end in .xml", file.source);
  Json values = parse_json(text, file.source);
  if (!values.is_object()) throw Error("{}: {}", file.source, Schema::root().mismatch(values));
  make_whole(values);
  // Checked first, because a newer file's other keys would only give misleading complaints.
  const Json& newest = Schema::root().member("version")->keyword("maximum");
  if (const Json version = values.value("version", newest); version.is_number() && version > newest) {
    throw Error("{}: version: this mpiemu reads platforms up to version {}, but the file is version {}; upgrade mpiemu",
                file.source, json_text(newest), json_text(version));
  }
  migrate(values, text);
  if (values.contains("network") && values["network"].contains("file")) {
    if (Json& xml = values["network"]["file"]; xml.is_string()) xml = file.path.parent_path() / xml.get<std::string>();
  }
  return values;
}

// Removes `extends` from the values, and finds the file that it names.
std::optional<File> take_base(Json& values, const File& file) {
  if (!values.contains("extends")) return std::nullopt;
  const Json base = values["extends"];
  values.erase("extends");
  const std::string context = file.source + ": extends: ";
  if (!base.is_string()) throw Error("{}{}", context, Schema::root().member("extends")->mismatch(base));
  return locate(base, file.path.parent_path(), context);
}

// The shell has eaten the user's quotes, so the schema decides what is text.
Json override_value(const std::string& text, const Schema& schema, const std::string& source) {
  if (text == "null" || text.find_first_of("[{\"") == 0) return parse_json(text, source);
  if (schema.allows_type("string")) return text;
  const bool is_single = schema.allows_type("boolean") && text.find(',') == std::string::npos;
  if (schema.allows_type("array") && !is_single) {
    Json items = Json::array();
    for (const std::string& item : split(text, ',')) items.push_back(override_value(item, schema.item(), source));
    return items;
  }
  return Json::accept(text) ? parse_json(text, source) : Json(text);
}

void apply_override(const std::string& assignment, Json& values) {
  const std::size_t equals = assignment.find('=');
  const std::string key = boost::trim_copy(assignment.substr(0, equals));
  const std::string text = equals == std::string::npos ? "" : boost::trim_copy(assignment.substr(equals + 1));
  if (key.empty() || text.empty()) {
    throw Error("--set {}: expected KEY=VALUE, such as network.latency=2us", assignment);
  }
  Schema schema = Schema::root();
  Json* value = &values;
  for (const std::string& name : split(key, '.')) {
    const std::optional<Schema> member = schema.member(name);
    if (!member) throw Error("--set {}: {}", key, schema.unknown_member(name));
    if (member->is_read_only()) throw Error("--set {}: only a file can give this key", key);
    if (!value->is_object()) *value = Json::object();
    schema = *member;
    value = &(*value)[name];
  }
  const Json given = override_value(text, schema, "--set " + key);
  if (given.is_object() && value->is_object()) {
    value->update(given, /*merge_objects=*/true);
  } else {
    *value = given;
  }
}

}  // namespace

std::vector<std::string> shipped_names() {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(shipped_folder())) {
    const fs::path& file = entry.path();
    if (file.extension() == ".json" && file.stem() != "schema") names.push_back(file.stem());
  }
  std::ranges::sort(names);
  return names;
}

std::vector<Layer> read_layers(const std::string& platform) {
  std::vector<Layer> layers;
  std::vector<fs::path> paths;
  for (std::optional<File> file = locate(platform, "", ""); file; file = take_base(*layers.back().values, *file)) {
    std::error_code ignored;
    if (std::ranges::any_of(paths, [&](const fs::path& path) { return fs::equivalent(path, file->path, ignored); })) {
      throw Error("{}: extends: the files form a cycle, which leads back to {}", layers.back().source, file->source);
    }
    if (layers.size() == longest_chain) {
      throw Error("{}: extends: the chain is longer than the limit of {} files", layers.back().source, longest_chain);
    }
    paths.push_back(file->path);
    layers.push_back({file->source, std::make_shared<Json>(read_values(*file)), file->path, file->is_shipped});
  }
  // A variant must not pass for the platform that it varies.
  if (Json& name = (*layers.front().values)["name"]; name.is_null()) name = paths.front().stem();
  layers.front().values->emplace("description", nullptr);
  std::ranges::reverse(layers);
  return layers;
}

Layer read_overrides(const std::vector<std::string>& overrides) {
  Layer layer{overrides_source, std::make_shared<Json>(Json::object())};
  for (const std::string& assignment : overrides) apply_override(assignment, *layer.values);
  return layer;
}

}  // namespace mpiemu::platform
