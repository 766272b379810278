#include "platform/document.hpp"

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "platform/layers.hpp"
#include "platform/quantity.hpp"
#include "platform/simgrid/implied.hpp"

namespace mpiemu::platform {
namespace {

// Whether a value that `base` has under `name` belongs to a choice that `changes` makes anew.
bool is_superseded(const std::string& name, const Json& base, const Json& changes, const Schema& schema) {
  const std::optional<Schema> member = schema.member(name);
  if (!member) return false;
  for (const auto& [changed, value] : changes.items()) {
    if (value.is_null()) continue;
    if (member->excludes(changed)) return true;
    if (changed == "topology" && value.is_string() && !member->applies_to(value)) return true;
    if (changed == "model" && schema.member(changed) && base.value(changed, value) != value) return true;
  }
  return false;
}

// Objects merge key by key, null unsets a key, and any other value replaces the old one.
void merge(Json& base, const Json& changes, const Schema& schema) {
  if (!changes.is_object() || !schema.allows_type("object")) {
    base = changes;
    return;
  }
  Json merged = Json::object();
  if (base.is_object()) {
    for (const auto& [name, value] : base.items()) {
      if (!is_superseded(name, base, changes, schema)) merged[name] = value;
    }
  }
  for (const auto& [name, value] : changes.items()) {
    const std::optional<Schema> member = schema.member(name);
    if (!member) {
      merged[name] = value;  // for validation to refuse
    } else if (value.is_null()) {
      merged.erase(name);
    } else {
      merge(merged[name], value, *member);
    }
  }
  base = std::move(merged);
}

// An object without a default of its own is optional, and gets its members' defaults only if it is `given`.
Json defaults_for(const Json& given, const Schema& schema) {
  const Json& own = schema.keyword("default");
  if (!schema.allows_type("object") || (own.is_null() && given.is_null()) || schema.fallback()) return own;
  Json defaults = Json::object();
  for (const std::string& name : schema.member_names()) {
    Json value = defaults_for(given.contains(name) ? given[name] : Json(), *schema.member(name));
    if (!value.is_null()) defaults[name] = std::move(value);
  }
  if (!own.is_null()) merge(defaults, own, schema);
  return defaults;
}

// Null if the key is unset, or holds further keys.
const Json* single_value(const Json& values, const std::string& key) {
  const Json* value = &values;
  for (const std::string& name : split(key, '.')) {
    if (!value->contains(name)) return nullptr;
    value = &value->at(name);
  }
  return value->is_object() ? nullptr : value;
}

}  // namespace

Document::Document(const std::string& platform, const std::vector<std::string>& overrides) : sources_{"defaults"} {
  const Schema schema = Schema::root();
  std::vector<Layer> layers = read_layers(platform);
  layers.push_back(read_overrides(overrides));
  implied_ = std::make_shared<Implied>(add_implied_keys(layers));
  Json given = Json::object(), shipped = given;
  for (const Layer& layer : layers) {
    sources_.push_back(layer.source);
    note_layer(*layer.values, schema, "");
    merge(given, *layer.values, schema);
    if (!layer.is_shipped) continue;
    shipped = given;
    last_shipped_layer_ = static_cast<int>(sources_.size()) - 1;
  }
  if (const auto violation = find_violation(given)) {
    throw Error("{}: {}", origin_of(violation->key), violation->problem);
  }
  values_ = std::make_shared<Json>(defaults_for(given, schema));
  shipped_ = std::make_shared<Json>(*values_);
  shipped_->merge_patch(shipped);
  // Naming the topology keeps the other topologies' defaults out.
  given["network"].emplace("topology", values_->at("network").at("topology"));
  given.erase("$schema");
  merge(*values_, given, schema);
}

void Document::note_layer(const Json& values, const Schema& schema, const std::string& key) {
  if (values.is_null()) {
    std::erase_if(layers_, [&](const auto& entry) { return (entry.first + ".").starts_with(key + "."); });
    return;
  }
  const int layer = static_cast<int>(sources_.size()) - 1;
  layers_[key] = layer;
  if (!values.is_object()) return;
  for (const auto& [name, value] : values.items()) {
    if (const std::optional<Schema> member = schema.member(name)) {
      note_layer(value, *member, child_key(key, name));
    } else {
      layers_[child_key(key, name)] = layer;
    }
  }
}

Field Document::root() const { return {*this, values_.get(), Schema::root(), ""}; }

void Document::drop(const std::string& parent, const std::string& name) { values_->at(parent).erase(name); }

int Document::layer_of(std::string key) const {
  // A list comes whole from one layer.
  if (!layers_.contains(key)) key = key.substr(0, key.find('['));
  const auto found = layers_.find(key);
  return found == layers_.end() ? 0 : found->second;
}

std::string Document::origin_of(const std::string& key) const {
  const std::string& source = sources_[layer_of(key)];
  return source + (source == overrides_source ? " " : ": ") + key;
}

std::set<std::string> Document::keys_set() const {
  std::set<std::string> keys;
  for (const auto& [key, layer] : layers_) {
    if (layer == std::ssize(sources_) - 1 && single_value(*values_, key) != nullptr) keys.insert(key);
  }
  return keys;
}

std::set<std::string> Document::keys_of_own_files() const {
  std::set<std::string> keys;
  for (const auto& [key, layer] : layers_) {
    if (layer <= last_shipped_layer_ || layer == std::ssize(sources_) - 1) continue;
    const Json *now = single_value(*values_, key), *before = single_value(*shipped_, key);
    if (now != nullptr && (before == nullptr || *before != *now)) keys.insert(key);
  }
  return keys;
}

Field Field::operator[](const std::string& name) const {
  const Json* member = value_ != nullptr && value_->contains(name) ? &value_->at(name) : nullptr;
  return {*document_, member, schema_.member(name).value(), child_key(key_, name)};
}

bool Field::is_list() const { return value().is_array(); }

std::vector<Field> Field::items() const {
  std::vector<Field> items;
  if (value_ == nullptr) return items;
  for (const Json& item : *value_) {
    items.emplace_back(*document_, &item, schema_.item(), fmt::format("{}[{}]", key_, items.size()));
  }
  return items;
}

std::vector<std::string> Field::names() const {
  std::vector<std::string> names;
  if (value_ == nullptr) return names;
  for (const auto& member : value_->items()) names.push_back(member.key());
  return names;
}

const Json& Field::value() const {
  if (value_ != nullptr) return *value_;
  throw Error("{}: the key '{}' is missing", document_->origin_of(key_.substr(0, key_.rfind('.'))),
              key_.substr(key_.rfind('.') + 1));
}

template <typename Quantity>
Quantity Field::checked(std::optional<Quantity> quantity) const {
  if (!quantity) throw error("{}", schema_.mismatch(value()));
  return *quantity;
}

std::string Field::text(int indent) const {
  return value().is_string() ? value().get<std::string>() : json_text(value(), indent);
}

bool Field::boolean() const { return value().get<bool>(); }
int Field::integer() const { return value().get<int>(); }
double Field::number() const { return value().get<double>(); }
Time Field::time() const { return checked(parse_time(text())); }
Time Field::period() const { return checked(parse_period(text())); }
Bytes Field::bytes() const { return checked(parse_bytes(text())); }
Rate Field::rate() const { return checked(parse_rate(text())); }
double Field::watts() const { return checked(parse_power(text())); }
std::string Field::description() const { return schema_.keyword("description"); }

}  // namespace mpiemu::platform
