#include "transport/settings.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/suggestion.hpp"
#include "platform/quantity.hpp"

namespace mpiemu::transport {
namespace {

template <typename Value>
Value require(const std::optional<Value>& value, const platform::Setting& setting, std::string_view expected) {
  if (!value) throw Error("{}: expected {}, not '{}'", setting.origin, expected, setting.text);
  return *value;
}

std::optional<Count> parse_count(std::string_view text) {
  const std::optional<Count> count = parse_number(text);
  return count >= 0 ? count : std::nullopt;
}

}  // namespace

Settings::Settings(const platform::ModelChoice& block, const std::vector<Parameter>& parameters,
                   const Environment& environment, int ranks, SettingsReport& report)
    : block_(&block), parameters_(&parameters), environment_(&environment), ranks_(ranks), report_(&report) {
  std::vector<std::string> keys;
  keys.reserve(parameters.size());
  for (const Parameter& parameter : parameters) keys.emplace_back(parameter.key);
  for (const auto& [key, value] : block.settings) {
    if (std::ranges::find(keys, key) == keys.end()) {
      throw Error("{}: the model {} has no such key; {}", value.origin, block.model.text, suggest(key, keys));
    }
  }
}

platform::Setting Settings::setting(std::string_view key) const {
  if (const auto given = block_->settings.find(std::string(key)); given != block_->settings.end()) return given->second;
  const auto parameter = std::ranges::find(*parameters_, key, &Parameter::key);
  if (parameter == parameters_->end())
    throw Error("the model {} reads '{}' but does not declare it", block_->model.text, key);
  return {std::string(parameter->default_value), fmt::format("{}'s default {}", block_->model.text, key)};
}

Bytes Settings::bytes(std::string_view key, Bytes automatic) const {
  const platform::Setting given = setting(key);
  if (given.text == "auto") return report_->automatic[std::string(key)] = automatic;
  return require(platform::parse_bytes(given.text), given, "a size such as 4096 or 64KiB");
}

Count Settings::count(std::string_view key, Count automatic) const {
  const platform::Setting given = setting(key);
  if (given.text == "auto") return report_->automatic[std::string(key)] = automatic;
  return require(parse_count(given.text), given, "a whole number");
}

Time Settings::time(std::string_view key) const {
  const platform::Setting given = setting(key);
  return require(platform::parse_time(given.text), given, "a time such as 0.5us");
}

bool Settings::flag(std::string_view key) const { return choice(key, {"false", "true"}) == 1; }

int Settings::choice(std::string_view key, std::initializer_list<std::string_view> options) const {
  const platform::Setting given = setting(key);
  const auto* found = std::ranges::find(options, given.text);
  if (found == options.end()) {
    throw Error("{}: unknown value '{}'; {}", given.origin, given.text,
                suggest(given.text, {options.begin(), options.end()}));
  }
  return static_cast<int>(found - options.begin());
}

std::string Settings::origin(std::string_view key, std::string_view variable) const {
  return environment_->contains(variable) ? std::string(variable) : setting(key).origin;
}

const std::string* Settings::look_up(std::string_view variable) {
  const auto found = environment_->find(variable);
  if (found == environment_->end()) return nullptr;
  report_->seen.insert(found->first);
  return &found->second;
}

void Settings::record_change(std::string_view variable) {
  report_->changed.insert(fmt::format("{}={}", variable, *look_up(variable)));
}

void Settings::refuse_variable(std::string_view variable, std::string_view expected) const {
  throw Error("{}: expected {}, not '{}'", variable, expected, environment_->find(variable)->second);
}

}  // namespace mpiemu::transport
