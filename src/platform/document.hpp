#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/units.hpp"
#include "platform/schema.hpp"

namespace mpiemu::platform {

class Field;
struct Implied;

// A platform's defaults, files and overrides, merged and checked against the schema. It knows who gave each value.
class Document {
 public:
  Document(const std::string& platform, const std::vector<std::string>& overrides);

  Field root() const;
  const Implied& implied() const { return *implied_; }
  // Leaves out a key that has no effect, such as a protocol that no path uses.
  void drop(const std::string& parent, const std::string& name);

  // The last layer to write a key or anything within it: 0 for the defaults, then the files, then the overrides.
  int layer_of(std::string key) const;
  // Such as "my.json: network.latency" or "--set network.latency".
  std::string origin_of(const std::string& key) const;

  // Those with a single value or a list: that the overrides give, and that the user's files make other than they were.
  std::set<std::string> keys_set() const;
  std::set<std::string> keys_of_own_files() const;

 private:
  void note_layer(const Json& values, const Schema& schema, const std::string& key);

  std::shared_ptr<const Implied> implied_;
  std::shared_ptr<Json> values_;
  std::shared_ptr<Json> shipped_;     // what the shipped files and the defaults make of it
  std::vector<std::string> sources_;  // by layer
  int last_shipped_layer_ = 0;
  std::map<std::string, int> layers_;
};

// One key of a document, which may be unset. Reading it as what it is not throws an Error that says who gave it.
class Field {
 public:
  Field(const Document& document, const Json* value, Schema schema, std::string key)
      : document_(&document), value_(value), schema_(schema), key_(std::move(key)) {}

  explicit operator bool() const { return value_ != nullptr; }
  Field operator[](const std::string& name) const;
  Field operator|(const Field& fallback) const { return *this ? *this : fallback; }
  bool is_list() const;
  std::vector<Field> items() const;
  std::vector<std::string> names() const;  // of the members that are set

  // A string as it is, and any other value as JSON.
  std::string text(int indent = -1) const;
  bool boolean() const;
  int integer() const;
  double number() const;
  Time time() const;
  Time period() const;
  Bytes bytes() const;
  Rate rate() const;
  double watts() const;

  const Document& document() const { return *document_; }
  const std::string& key() const { return key_; }
  const Schema& schema() const { return schema_; }
  std::string description() const;
  int layer() const { return document_->layer_of(key_); }
  bool is_given() const { return *this && layer() > 0; }
  std::string origin() const { return document_->origin_of(key_); }

  template <typename... Arguments>
  Error error(fmt::format_string<Arguments...> format, Arguments&&... arguments) const {
    return Error("{}: {}", origin(), fmt::format(format, std::forward<Arguments>(arguments)...));
  }

 private:
  const Json& value() const;
  template <typename Quantity>
  Quantity checked(std::optional<Quantity> quantity) const;

  const Document* document_;
  const Json* value_;
  Schema schema_;
  std::string key_;
};

}  // namespace mpiemu::platform
