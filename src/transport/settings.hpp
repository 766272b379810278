#pragma once

#include <initializer_list>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/environment.hpp"
#include "base/numbers.hpp"
#include "platform/platform.hpp"

namespace mpiemu::transport {

// A key that a model accepts in its block of the platform file.
struct Parameter {
  std::string_view key;
  std::string_view default_value;  // "auto" if the model works it out
  std::string_view meaning;
};

// What became of the environment's protocol settings, for the summary.
struct SettingsReport {
  std::set<std::string> seen;              // names that some model honours
  std::set<std::string> changed;           // as NAME=VALUE
  std::map<std::string, Count> automatic;  // what each key that is "auto" stands for
};

// Where a model reads its limits: its block of the platform file, and then the environment.
// Every reader throws an Error that names the setting if its text is malformed.
class Settings {
 public:
  // Refuses keys that are not among the parameters.
  Settings(const platform::ModelChoice& block, const std::vector<Parameter>& parameters, const Environment& environment,
           int ranks, SettingsReport& report);

  int ranks() const { return ranks_; }

  // `automatic` stands for the value "auto".
  Bytes bytes(std::string_view key, Bytes automatic = 0) const;
  Count count(std::string_view key, Count automatic = 0) const;
  Time time(std::string_view key) const;
  bool flag(std::string_view key) const;
  // The position of the value among the options.
  int choice(std::string_view key, std::initializer_list<std::string_view> options) const;

  // If the variable is set, replaces `value` with what `parse` makes of its text, which is nothing if it is not what
  // was `expected`. Returns whether it was set.
  template <typename Value, typename Parse>
  bool override(Value& value, std::string_view variable, std::string_view expected, Parse parse) {
    const std::string* text = look_up(variable);
    if (text == nullptr) return false;
    const std::optional<Value> parsed = parse(std::string_view(*text));
    if (!parsed) refuse_variable(variable, expected);
    if (*parsed != value) record_change(variable);
    value = *parsed;
    return true;
  }

  bool has_variable(std::string_view variable) const { return environment_->contains(variable); }

  // Names the variable if it is set, and otherwise where the key got its value.
  std::string origin(std::string_view key, std::string_view variable = {}) const;

 private:
  platform::Setting setting(std::string_view key) const;
  const std::string* look_up(std::string_view variable);
  void record_change(std::string_view variable);
  [[noreturn]] void refuse_variable(std::string_view variable, std::string_view expected) const;

  const platform::ModelChoice* block_;
  const std::vector<Parameter>* parameters_;
  const Environment* environment_;
  int ranks_;
  SettingsReport* report_;
};

}  // namespace mpiemu::transport
