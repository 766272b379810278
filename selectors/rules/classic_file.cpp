#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <deque>
#include <set>
#include <sstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/numbers.hpp"
#include "selectors/rules/file.hpp"

namespace mpiemu::selectors {
namespace {

constexpr Count collective_numbers = 22;  // the last five are the neighbourhood collectives
constexpr Count largest = std::numeric_limits<Count>::max();

// In C's notation, as Open MPI reads it.
std::optional<Count> parse_literal(std::string_view word) {
  if (word.starts_with("0x") || word.starts_with("0X")) return parse_number(word.substr(2), 16);
  return parse_number(word, word.starts_with('0') ? 8 : 10);
}

class Parser {
 public:
  Parser(std::string text, const std::string& path, bool old_numbers) : path_(path), old_numbers_(old_numbers) {
    boost::replace_all(text, "\r\n", "\n");
    boost::replace_all(text, "\r", "\n");
    boost::replace_all(text, "\u00a0", " ");
    std::istringstream lines(text);
    int number = 0;
    for (std::string line; std::getline(lines, line);) {
      std::istringstream stream(line.substr(0, line.find('#')));
      ++number;
      for (std::string word; stream >> word;) words_.push_back({word, number});
    }
  }

  RuleTable parse() {
    if (!words_.empty() && words_.front().text.starts_with("rule-file-version-")) {
      const std::string version = take("the version");
      if (version != "rule-file-version-1" && version != "rule-file-version-2")
        fail("unknown version '" + version + "'");
      may_limit_requests_ = version.ends_with('2');
    }
    std::set<Count> seen;
    for (Count left = number("the number of collectives", collective_numbers); left > 0; --left) {
      const Count id = number("a collective's number", collective_numbers - 1);
      if (!seen.insert(id).second) fail(fmt::format("collective {} has a second section", id));
      parse_bands(collective_numbered(id));
    }
    if (!words_.empty()) fail(fmt::format("'{}' follows the last rule that the counts announce", take("")));
    table_.close_ranges();
    return std::move(table_);
  }

 private:
  struct Word {
    std::string text;
    int line;
  };

  [[noreturn]] void fail(const std::string& cause) const { throw Error("{}:{}: {}", path_, line_, cause); }

  std::string take(std::string_view what) {
    if (words_.empty()) fail(fmt::format("the file ends where {} should be", what));
    Word word = std::move(words_.front());
    words_.pop_front();
    line_ = word.line;
    return std::move(word.text);
  }

  Count number(std::string_view what, Count most = INT32_MAX) {
    const std::string word = take(what);
    const std::optional<Count> value = parse_literal(word);
    if (!value || *value < 0 || *value > most) {
      fail(fmt::format("expected {}, a whole number from 0 to {}, but found '{:.40}'", what, most, word));
    }
    return *value;
  }

  // Nothing for a collective whose rules Open MPI reads and never uses.
  std::optional<Collective> collective_numbered(Count id) const {
    if (old_numbers_ && id >= static_cast<Count>(Collective::reduce_scatter_block)) ++id;
    if (id >= std::ssize(collective_names) || !is_tunable(static_cast<Collective>(id))) return std::nullopt;
    return static_cast<Collective>(id);
  }

  void parse_bands(std::optional<Collective> collective) {
    std::vector<RuleTable::Band> bands;
    for (Count left = number("the number of communicator sizes"); left > 0; --left) {
      RuleTable::Band band{{number("a communicator size")}};
      if (!bands.empty() && band.ranks.least <= bands.back().ranks.least) fail("the communicator sizes must ascend");
      for (Count rules = number("the number of message sizes"); rules > 0; --rules) parse_rule(collective, band.rules);
      bands.push_back(std::move(band));
    }
    if (collective) table_.of(*collective) = std::move(bands);
  }

  void parse_rule(std::optional<Collective> collective, std::vector<RuleTable::Rule>& rules) {
    RuleTable::Rule rule{{number("a message size", largest)}};
    rule.reason = fmt::format("the rule at {}:{}", path_, line_);
    if (rules.empty() && rule.sizes.least != 0) fail("the first message size must be 0");
    if (!rules.empty() && rule.sizes.least <= rules.back().sizes.least) fail("the message sizes must ascend");
    if (const Count id = number("an algorithm's number"); id != 0 && collective) {
      try {
        rule.algorithm = &colls::find_algorithm(*collective, std::to_string(id));
      } catch (const Error&) {
        const int last = std::ranges::max(colls::algorithms_of(*collective), {}, &colls::Algorithm::id)->id;
        fail(fmt::format("{} has no algorithm {}; its numbers go up to {}", name_of(*collective), id, last));
      }
    }
    rule.parameters.fanout = static_cast<int>(number("a fan-out"));
    rule.parameters.segsize = number("a segment size");
    if (may_limit_requests_ && !words_.empty() && words_.front().line == line_) {
      rule.parameters.max_requests = static_cast<int>(number("a limit on requests"));
    }
    rules.push_back(std::move(rule));
  }

  const std::string& path_;
  bool old_numbers_;
  bool may_limit_requests_ = false;
  int line_ = 1;
  std::deque<Word> words_;
  RuleTable table_;
};

}  // namespace

bool is_tunable(Collective collective) { return colls::algorithms_of(collective).front()->id != 0; }

RuleTable parse_classic_rules(const std::string& text, const std::string& path, bool old_collective_numbers) {
  return Parser(text, path, old_collective_numbers).parse();
}

RuleTable read_rules_file(const std::string& path, bool old_collective_numbers) {
  const std::string text = read_text_file(path);
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  const bool is_json = first != std::string::npos && (text[first] == '{' || text[first] == '/');
  return is_json ? parse_json_rules(text, path) : parse_classic_rules(text, path, old_collective_numbers);
}

std::string classic_rules_text(const RuleTable& table, const std::vector<std::string>& heading) {
  std::string text;
  for (std::string line : heading) {
    std::ranges::replace_if(line, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
    text += "# " + line + '\n';
  }
  const auto has_rules = [](const std::vector<RuleTable::Band>& bands) { return !bands.empty(); };
  text += fmt::format("{} # collectives\n", std::ranges::count_if(table.bands, has_rules));
  for (std::size_t id = 0; id < table.bands.size(); ++id) {
    if (table.bands[id].empty()) continue;
    text += fmt::format("\n{} # {}\n{} # communicator sizes\n", id, collective_names[id], table.bands[id].size());
    for (const RuleTable::Band& band : table.bands[id]) {
      text += fmt::format("  {} {} # {}: from bytes, algorithm, fan-out, segment size\n",
                          std::max<Count>(band.ranks.least, 1), band.rules.size(), band.ranks.text("ranks"));
      for (const RuleTable::Rule& rule : band.rules) {
        const colls::Algorithm* algorithm = rule.algorithm;
        text += fmt::format("    {} {} {} {} # {}\n", rule.sizes.least, algorithm == nullptr ? 0 : algorithm->id,
                            rule.parameters.fanout, rule.parameters.segsize,
                            algorithm == nullptr ? "the library's own choice" : algorithm->name);
      }
    }
  }
  return text;
}

}  // namespace mpiemu::selectors
