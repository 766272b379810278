#include "platform/schema.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/installation.hpp"
#include "base/suggestion.hpp"

namespace mpiemu::platform {
namespace {

// A keyword's value may be one string or a list of them.
bool mentions(const Json& strings, const std::string& wanted) {
  return std::any_of(strings.begin(), strings.end(),
                     [&](const Json& each) { return each.get_ref<const std::string&>() == wanted; });
}

}  // namespace

Schema Schema::root() {
  static const Json schema = [] {
    const std::string path = installed_path("share/mpiemu/platforms/schema.json");
    return parse_json(read_text_file(path), path);
  }();
  return Schema(schema);
}

const Json& Schema::keyword(const char* name) const {
  static const Json absent;
  if (const auto found = json_->find(name); found != json_->end()) return *found;
  const auto reference = json_->find("$ref");
  if (reference == json_->end()) return absent;
  const auto& target = reference->get_ref<const std::string&>();
  return Schema(root().json().at("definitions").at(target.substr(target.rfind('/') + 1))).keyword(name);
}

std::optional<Schema> Schema::member(const std::string& name) const {
  if (const Json& members = keyword("properties"); members.contains(name)) return Schema(members[name]);
  if (const Json& others = keyword("additionalProperties"); others.is_object()) return Schema(others);
  return std::nullopt;
}

Schema Schema::item() const { return Schema(keyword("items")); }

std::vector<std::string> Schema::member_names() const {
  std::vector<std::string> names;
  for (const auto& member : keyword("properties").items()) names.push_back(member.key());
  return names;
}

bool Schema::allows_type(const std::string& type) const { return mentions(keyword("type"), type); }

bool Schema::applies_to(const std::string& topology) const {
  const Json& topologies = keyword("topologies");
  return topologies.is_null() || mentions(topologies, topology);
}

bool Schema::is_read_only() const { return !keyword("readOnly").is_null(); }
bool Schema::takes_any_member() const { return keyword("additionalProperties").is_object(); }
bool Schema::excludes(const std::string& name) const { return mentions(keyword("excludes"), name); }

std::optional<std::string> Schema::fallback() const {
  const Json& name = keyword("fallback");
  return name.is_null() ? std::nullopt : std::optional(name.get<std::string>());
}

std::string Schema::expectation() const {
  if (const Json& title = keyword("title"); !title.is_null()) return title;
  if (const Json& choices = keyword("enum"); !choices.is_null()) return "one of " + json_text(choices);
  if (allows_type("object")) return "an object, in braces";
  if (allows_type("string")) return "text, in quotes";
  return fmt::format("a {}number from {} to {}", allows_type("integer") ? "whole " : "", json_text(keyword("minimum")),
                     json_text(keyword("maximum")));
}

std::string Schema::mismatch(const Json& found) const {
  if (const Json& choices = keyword("enum"); !choices.is_null() && found.is_string()) {
    return fmt::format("unknown value {}; {}", json_text(found),
                       suggest(found.get<std::string>(), choices.get<std::vector<std::string>>()));
  }
  return fmt::format("expected {}, but found {:.80}", expectation(), json_text(found));
}

std::string Schema::unknown_member(const std::string& name) const {
  return "unknown key; " + suggest(name, member_names());
}

}  // namespace mpiemu::platform
