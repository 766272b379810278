#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "base/suggestion.hpp"
#include "platform/json_text.hpp"
#include "selectors/rules/file.hpp"

namespace mpiemu::selectors {
namespace {

using platform::Json;

// A value, and where it stands.
class Place {
 public:
  Place(const Json& value, const std::string& text, const std::string& path, std::string key = "")
      : value_(&value), text_(&text), path_(&path), key_(std::move(key)) {}

  const Json& value() const { return *value_; }
  bool has(const std::string& name) const { return value_->contains(name); }
  std::string where() const { return fmt::format("{}:{}", *path_, platform::line_of_key(*text_, key_)); }
  [[noreturn]] void fail(const std::string& cause) const {
    throw Error("{}: {}{}", where(), key_.empty() ? "" : key_ + ": ", cause);
  }

  Place operator[](const std::string& name) const {
    if (!has(name)) fail("the key '" + name + "' is missing");
    return {value_->at(name), *text_, *path_, platform::child_key(key_, name)};
  }

  std::vector<Place> items() const {
    if (!value_->is_array()) fail("expected a list, in brackets");
    std::vector<Place> places;
    for (const Json& item : *value_)
      places.emplace_back(item, *text_, *path_, fmt::format("{}[{}]", key_, places.size()));
    return places;
  }

  void allow_only(const std::vector<std::string>& names) const {
    if (!value_->is_object()) fail("expected an object, in braces");
    for (const auto& member : value_->items()) {
      if (std::ranges::count(names, member.key()) == 0)
        (*this)[member.key()].fail("unknown key; " + suggest(member.key(), names));
    }
  }

  std::string text() const { return value_->is_string() ? value_->get<std::string>() : platform::json_text(*value_); }

  Count number(const std::string& name, Count otherwise = 0, Count most = INT32_MAX) const {
    if (!has(name)) return otherwise;
    if (boost::istarts_with((*this)[name].text(), "inf")) return most;
    const std::optional<Count> given = parse_number((*this)[name].text());
    if (!given || *given < 0 || *given > most)
      (*this)[name].fail(fmt::format("expected a whole number from 0 to {}", most));
    return *given;
  }

  RuleTable::Range range(const std::string& stem) const {
    const Count unbounded = RuleTable::Range{}.most;
    const RuleTable::Range bounds{number(stem + "_min", 0, unbounded), number(stem + "_max", unbounded, unbounded)};
    if (bounds.least > bounds.most) fail(fmt::format("{0}_min is above {0}_max", stem));
    return bounds;
  }

 private:
  const Json* value_;
  const std::string* text_;
  const std::string* path_;
  std::string key_;
};

RuleTable::Rule read_rule(const Place& place, Collective collective, const std::string& reason) {
  place.allow_only({"msg_size_min", "msg_size_max", "alg", "faninout", "seg_size", "reqs"});
  RuleTable::Rule rule{
      place.range("msg_size"),
      nullptr,
      {place.number("seg_size"), static_cast<int>(place.number("faninout")), static_cast<int>(place.number("reqs"))}};
  rule.reason = reason + ", " + rule.sizes.text("bytes");
  if (const std::string name = place["alg"].text(); name != "0" && name != "ignore") {
    try {
      rule.algorithm = &colls::find_algorithm(collective, name);
    } catch (const Error& error) {
      place["alg"].fail(error.what());
    }
  }
  return rule;
}

RuleTable::Band read_band(const Place& place, Collective collective, const std::string& path) {
  place.allow_only({"comm_size_min", "comm_size_max", "comm_rank_distribution", "rules"});
  RuleTable::Band band{place.range("comm_size")};
  if (place.has("comm_rank_distribution")) {
    const Place given = place["comm_rank_distribution"];
    const std::vector<std::string> names = {"any", "single-node", "one-per-node"};
    const auto found = std::ranges::find(names, given.text());
    if (found == names.end()) given.fail("unknown value; " + suggest(given.text(), names));
    band.spread = static_cast<RuleTable::Spread>(found - names.begin());
  }
  const std::string reason = fmt::format("{}: {}", path, band.ranks.text("ranks"));
  for (const Place& rule : place["rules"].items()) band.rules.push_back(read_rule(rule, collective, reason));
  return band;
}

// Open MPI's parser lets a list or an object end with a comma, and its manual's examples do.
std::string without_trailing_commas(std::string text) {
  bool is_in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (is_in_string && text[at] == '\\') {
      ++at;
    } else if (text[at] == '"') {
      is_in_string = !is_in_string;
    } else if (!is_in_string && text[at] == ',') {
      const std::size_t next = text.find_first_not_of(" \t\r\n", at + 1);
      if (next != std::string::npos && (text[next] == ']' || text[next] == '}')) text[at] = ' ';
    }
  }
  return text;
}

}  // namespace

RuleTable parse_json_rules(const std::string& given, const std::string& path) {
  const std::string text = without_trailing_commas(given);
  const Json document = platform::parse_json(text, path);
  const Place top(document, text, path);
  top.allow_only({"$schema", "rule_file_version", "module", "collectives"});
  if (top.number("rule_file_version", 3) != 3) top["rule_file_version"].fail("only version 3 is known");
  if (top.has("module") && top["module"].text() != "tuned") top["module"].fail("expected \"tuned\"");
  const Place collectives = top["collectives"];
  collectives.allow_only({collective_names.begin(), collective_names.end()});
  RuleTable table;
  for (const auto& member : collectives.value().items()) {
    const Collective collective = collective_named(member.key());
    for (const Place& band : collectives[member.key()].items())
      table.of(collective).push_back(read_band(band, collective, path));
  }
  return table;
}

}  // namespace mpiemu::selectors
