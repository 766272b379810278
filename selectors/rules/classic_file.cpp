// Open MPI reads a stream of numbers in C's notation, and steps over whatever else lies between them.

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"
#include "selectors/rules/file.hpp"

namespace mpiemu::selectors {
namespace {

constexpr std::string_view version_mark = "rule-file-version-";
constexpr std::string_view heading_mark = "# For Open MPI ";
constexpr std::string_view plugin_mark = "# mpiemu runs ";

class Parser {
 public:
  Parser(const std::string& text, const std::string& path, RulesReading& reading) : path_(path), reading_(reading) {
    if (reading.is_exact) text_ = text;
    for (const std::string& line : reading.is_exact ? std::vector<std::string>{} : lines_of(text)) text_ += line + '\n';
  }

  RuleTable parse() {
    read_version();
    // Among them are the neighbourhood collectives.
    const Count numbers = reading_.version.has_old_collective_numbers() ? 16 : 22;
    std::set<Count> seen;
    for (Count left = number("the number of collectives", numbers); left > 0; --left) {
      const Count id = number("a collective's number", numbers - 1);
      if (!seen.insert(id).second) note(fmt::format("this section replaces the earlier one of collective {}", id));
      parse_bands(collective_numbered(id));
    }
    if (!first_stray_.empty()) reading_.notes.insert(fmt::format("{}:{}", path_, first_stray_));
    if (skip_blanks(); at_ < text_.size()) note("all from here on is ignored, since the counts announce no more rules");
    table_.close_ranges();
    return std::move(table_);
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw Error("{}:{}: {}{}", path_, line_of_number_, cause,
                first_stray_.empty() ? "" : fmt::format(" ({}:{})", path_, first_stray_));
  }
  void note(const std::string& text) { reading_.notes.insert(fmt::format("{}:{}: {}", path_, line_, text)); }

  std::string_view rest_of_line() const { return std::string_view(text_).substr(at_, text_.find('\n', at_) - at_); }
  std::string word() const { return text_.substr(at_, text_.find_first_of(" \t\r\n#", at_) - at_); }

  void skip_blanks() {
    while (at_ < text_.size() && (text_[at_] == '#' || std::isspace(static_cast<unsigned char>(text_[at_])) != 0)) {
      if (text_[at_] == '\n') ++line_;
      at_ += text_[at_] == '#' ? rest_of_line().size() : 1;
    }
  }

  bool is_at_number() const {
    const std::size_t sign = text_[at_] == '-' || text_[at_] == '+' ? 1 : 0;
    return std::isdigit(static_cast<unsigned char>(text_[at_ + sign])) != 0;
  }

  Count number(std::string_view what, Count most = INT32_MAX) {
    for (skip_blanks(); !is_at_number(); ++at_, skip_blanks()) {
      if (at_ == text_.size()) fail(fmt::format("the file ends where {} should be", what));
      if (first_stray_.empty()) first_stray_ = fmt::format("{}: '{:.40}' is no number, and is skipped", line_, word());
    }
    char* end = nullptr;
    const Count value = std::strtoll(&text_[at_], &end, 0);
    at_ = end - text_.data();
    line_of_number_ = line_;
    if (value < 0 || value > most) fail(fmt::format("expected {} from 0 to {}, but found {}", what, most, value));
    return value;
  }

  void read_version() {
    const bool is_first = text_.starts_with(version_mark);
    if (skip_blanks(); !rest_of_line().starts_with(version_mark)) return;
    const std::string lack = !reading_.version.reads_request_limits()
                                 ? "Open MPI reads a file with a version only from 4.1.8 and 5.0.7 on"
                             : is_first ? ""
                                        : "Open MPI reads a file's version only at its very start";
    if (!lack.empty()) reading_.is_exact ? fail(lack) : note(lack);
    at_ += version_mark.size();
    may_limit_requests_ = number("a version") > 1;
  }

  // Nothing for a collective whose rules Open MPI reads and never uses.
  std::optional<Collective> collective_numbered(Count id) {
    const bool is_shifted = id >= static_cast<Count>(Collective::reduce_scatter_block);
    const auto collective =
        static_cast<Collective>(id + (is_shifted && reading_.version.has_old_collective_numbers() ? 1 : 0));
    if (is_shifted && id < 16 && reading_.version.name() == "4.0") {
      note(fmt::format("collective {} is {}, as from Open MPI 3.0 on; before, it is as under --selector openmpi-2.1",
                       id, name_of(collective)));
    }
    if (reading_.version.highest_algorithm(collective) > 0) return collective;
    note(fmt::format("rules for collective {} have no effect in Open MPI {}", id, reading_.version.name()));
    return std::nullopt;
  }

  // A search stops at the first entry that is too large, so one below an earlier entry begins where that does.
  template <typename Entry>
  void keep_order(std::vector<Entry>& entries, RuleTable::Range Entry::* range, Entry entry) {
    if (!entries.empty() && (entry.*range).least <= (entries.back().*range).least) {
      note("the sizes do not ascend, so this entry takes the place of the one before it");
      (entry.*range).least = (entries.back().*range).least;
      if (entries.size() > 1 || (entry.*range).least == 0) entries.pop_back();
    }
    entries.push_back(std::move(entry));
  }

  void parse_bands(std::optional<Collective> collective) {
    std::vector<RuleTable::Band> bands;
    for (Count left = number("the number of communicator sizes"); left > 0; --left) {
      RuleTable::Band band{{number("a communicator size")}};
      for (Count rules = number("the number of message sizes"); rules > 0; --rules) parse_rule(collective, band.rules);
      keep_order(bands, &RuleTable::Band::ranks, std::move(band));
    }
    if (collective) table_.of(*collective) = std::move(bands);
  }

  void parse_rule(std::optional<Collective> collective, std::vector<RuleTable::Rule>& rules) {
    RuleTable::Rule rule{{number("a message size", RuleTable::Range{}.most)}};
    rule.reason = fmt::format("the rule at {}:{}", path_, line_);
    if (rules.empty() && rule.sizes.least != 0) fail("the first message size must be 0");
    skip_blanks();
    const bool is_named = !reading_.is_exact && std::isalpha(static_cast<unsigned char>(text_[at_])) != 0;
    std::string algorithm = is_named ? word() : std::to_string(number("an algorithm's number"));
    if (is_named) at_ += algorithm.size();
    rule.parameters.fanout = static_cast<int>(number("a fan-out"));
    rule.parameters.segsize = number("a segment size");
    const auto after_blanks = [&] { return std::min(text_.find_first_not_of(" \t", at_), text_.size()); };
    if (may_limit_requests_ && std::isdigit(static_cast<unsigned char>(text_[after_blanks()])) != 0)
      rule.parameters.max_requests = static_cast<int>(number("a limit on requests"));
    if (at_ = after_blanks(); rest_of_line().starts_with(plugin_mark)) {
      if (reading_.is_exact) note("a plugin's algorithm runs only if the file is given as --selector");
      if (!reading_.is_exact) algorithm = split(rest_of_line().substr(plugin_mark.size()), '#').front();
    }
    if (collective && algorithm != "0") set_algorithm(*collective, algorithm, rule);
    keep_order(rules, &RuleTable::Rule::sizes, std::move(rule));
  }

  void set_algorithm(Collective collective, const std::string& name, RuleTable::Rule& rule) {
    const std::string lack =
        fmt::format("{} has no algorithm {} in Open MPI {}, whose numbers go up to {}", name_of(collective), name,
                    reading_.version.name(), reading_.version.highest_algorithm(collective));
    if (std::atoi(name.c_str()) > reading_.version.highest_algorithm(collective)) {
      note(lack);
      if (reading_.is_exact)
        rule.failure = fmt::format("{}:{}: {}; the call fails with MPI_ERR_ARG", path_, line_, lack);
      if (reading_.is_exact) return;
    }
    try {
      rule.algorithm = &colls::find_algorithm(collective, name);
    } catch (const Error& error) {
      fail(std::atoi(name.c_str()) > 0 ? lack : fmt::format("{} (a plugin's needs --plugin)", error.what()));
    }
  }

  const std::string& path_;
  RulesReading& reading_;
  std::string text_;
  std::size_t at_ = 0;
  int line_ = 1;
  int line_of_number_ = 1;
  std::string first_stray_;
  bool may_limit_requests_ = false;
  RuleTable table_;
};

std::string line_of(const RuleTable::Rule& rule, OpenMpiVersion version) {
  const colls::Algorithm* algorithm = rule.algorithm;
  const bool is_ours = algorithm != nullptr && (!version.has(*algorithm) || colls::is_from_a_plugin(*algorithm));
  return fmt::format("    {} {} {} {} {}{}\n", rule.sizes.least, algorithm == nullptr || is_ours ? 0 : algorithm->id,
                     rule.parameters.fanout, rule.parameters.segsize, is_ours ? plugin_mark : "# ",
                     algorithm == nullptr ? "the library's own choice" : algorithm->name);
}

}  // namespace

RuleTable parse_classic_rules(const std::string& text, const std::string& path, RulesReading& reading) {
  return Parser(text, path, reading).parse();
}

std::optional<OpenMpiVersion> version_of_rules(const std::string& text) {
  if (!text.starts_with(heading_mark)) return std::nullopt;
  const std::size_t end = text.find_first_not_of("0123456789.", heading_mark.size());
  const bool is_ours = end != std::string::npos && text.compare(end, 11, ", by mpiemu") == 0;
  return is_ours ? std::optional(OpenMpiVersion::named(text.substr(heading_mark.size(), end - heading_mark.size())))
                 : std::nullopt;
}

std::string classic_rules_text(const RuleTable& table, OpenMpiVersion version,
                               const std::vector<std::string>& heading) {
  std::string text = fmt::format("{}{}, by mpiemu\n", heading_mark, version.name());
  for (std::string line : heading) {
    std::ranges::replace_if(line, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
    text += "# " + line + '\n';
  }
  const auto has_rules = [](const std::vector<RuleTable::Band>& bands) { return !bands.empty(); };
  text += fmt::format("{} # collectives\n", std::ranges::count_if(table.bands, has_rules));
  for (std::size_t id = 0; id < table.bands.size(); ++id) {
    if (table.bands[id].empty()) continue;
    const bool is_shifted =
        version.has_old_collective_numbers() && id > static_cast<std::size_t>(Collective::reduce_scatter_block);
    text += fmt::format("\n{} # {}\n{} # communicator sizes\n", id - (is_shifted ? 1 : 0), collective_names[id],
                        table.bands[id].size());
    for (const RuleTable::Band& band : table.bands[id]) {
      text += fmt::format("  {} {} # {}: from bytes, algorithm, fan-out, segment size\n",
                          std::max<Count>(band.ranks.least, 1), band.rules.size(), band.ranks.text("ranks"));
      for (const RuleTable::Rule& rule : band.rules) text += line_of(rule, version);
    }
  }
  return text;
}

}  // namespace mpiemu::selectors
