#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

#include "platform/schema.hpp"

namespace mpiemu::platform {
namespace {

using Adapter = valijson::adapters::NlohmannJsonAdapter;

// The validator says where; its own messages do not say what was expected.
Violation explain(const Json& platform, const std::vector<std::string>& context) {
  const Json* value = &platform;
  Schema schema = Schema::root();
  std::string key;
  // The context is "<root>", then a "[name]" or "[index]" for each step down.
  for (std::size_t depth = 1; depth < context.size(); ++depth) {
    const std::string step = context[depth].substr(1, context[depth].size() - 2);
    key = value->is_array() ? key + context[depth] : child_key(key, step);
    schema = value->is_array() ? schema.item() : *schema.member(step);
    value = value->is_array() ? &value->at(std::stoul(step)) : &value->at(step);
  }
  if (value->is_object() && schema.allows_type("object")) {
    for (const auto& member : value->items()) {
      if (!schema.member(member.key())) return {child_key(key, member.key()), schema.unknown_member(member.key())};
    }
    for (const std::string name : schema.keyword("required")) {
      if (!value->contains(name)) return {child_key(key, name), "this key is missing"};
    }
  }
  return {key, schema.mismatch(*value)};
}

}  // namespace

std::optional<Violation> find_violation(const Json& platform) {
  valijson::Schema schema;
  valijson::SchemaParser().populateSchema(Adapter(Schema::root().json()), schema);
  valijson::ValidationResults results;
  if (valijson::Validator().validate(schema, Adapter(platform), &results)) return std::nullopt;
  return explain(platform, results.begin()->context);
}

}  // namespace mpiemu::platform
