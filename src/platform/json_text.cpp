#include "platform/json_text.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "base/error.hpp"

namespace mpiemu::platform {
namespace {

constexpr std::size_t deepest_nesting = 32;

// A first pass over the text, since the parser itself keeps the last of two equal keys and nests without limit.
class Checker final : public Json::json_sax_t {
 public:
  Checker(std::string_view text, const std::string& source) : text_(text), source_(source) {}

  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const string_t&) override { return true; }
  bool string(string_t&) override { return true; }
  bool binary(binary_t&) override { return true; }
  bool start_object(std::size_t) override { return open(); }
  bool start_array(std::size_t) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    Scope& scope = scopes_.back();
    scope.current = child_key(scope.key, name);
    if (!scope.names.insert(name).second) throw Error("{}: {}: this key is given twice", source_, scope.current);
    return true;
  }

  bool parse_error(std::size_t position, const std::string&, const Json::exception& error) override {
    const auto line = 1 + std::ranges::count(text_.substr(0, position - 1), '\n');
    // The library's message is "[its code] where and doing what - the cause".
    const std::string_view message = error.what();
    const std::size_t dash = message.find(" - ");
    const std::size_t cause = dash == std::string_view::npos ? message.find("] ") : dash + 1;
    throw Error("{}: line {}: invalid JSON: {:.200}", source_, line, message.substr(cause + 2));
  }

 private:
  struct Scope {
    std::string key;
    std::string current;  // the key of the value being read
    std::set<std::string> names;
  };

  bool open() {
    if (scopes_.size() == deepest_nesting) {
      throw Error("{}: values are nested deeper than the limit of {}", source_, deepest_nesting);
    }
    const std::string key = scopes_.empty() ? "" : scopes_.back().current;
    scopes_.push_back({key, key});
    return true;
  }

  bool close() {
    scopes_.pop_back();
    return true;
  }

  std::string_view text_;
  const std::string& source_;
  std::vector<Scope> scopes_;
};

}  // namespace

int line_of_key(const std::string& text, const std::string& key) {
  struct Scope {
    std::string key;
    int items = 0;
    bool is_list = false;
  };
  std::vector<Scope> scopes;
  std::string member;
  std::istringstream stream(text);
  std::streamoff found = 0;
  const auto follow = [&](int /*depth*/, Json::parse_event_t event, const Json& value) {
    using Event = Json::parse_event_t;
    if (event == Event::object_end || event == Event::array_end) {
      scopes.pop_back();
      return true;
    }
    if (event == Event::key) {
      member = child_key(scopes.back().key, value);
    } else if (!scopes.empty() && scopes.back().is_list) {
      member = fmt::format("{}[{}]", scopes.back().key, scopes.back().items++);
    }
    if (member == key && found == 0) found = stream.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in);
    if (event == Event::object_start || event == Event::array_start)
      scopes.push_back({member, 0, event == Event::array_start});
    return true;
  };
  const Json ignored = Json::parse(stream, follow, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  return 1 + static_cast<int>(std::count(text.begin(), text.begin() + found, '\n'));
}

Json parse_json(std::string_view text, const std::string& source) {
  Checker checker(text, source);
  Json::sax_parse(text, &checker, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  return Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
}

std::string json_text(const Json& value, int indent) {
  return value.dump(indent, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

}  // namespace mpiemu::platform
