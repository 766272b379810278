#include "platform/hostfile.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/numbers.hpp"
#include "base/text.hpp"
#include "platform/machine.hpp"

namespace mpiemu::platform {
namespace {

int parse_slots(std::string_view text) {
  const std::optional<Count> slots = parse_number(text);
  if (!slots || *slots < 1 || *slots > most_ranks)
    throw Error("expected a number of slots from 1 to {}, not '{}'", most_ranks, text);
  return static_cast<int>(*slots);
}

// At the commas outside brackets.
std::vector<std::string> split_hosts(const std::string& list) {
  std::vector<std::string> items(1);
  bool is_in_brackets = false;
  for (const char letter : list) {
    if (letter == '[' || letter == ']') is_in_brackets = letter == '[';
    letter == ',' && !is_in_brackets ? void(items.emplace_back()) : items.back().push_back(letter);
  }
  return items;
}

void check_count(Count hosts) {
  if (hosts > most_nodes) throw Error("it names more than the limit of {} hosts", most_nodes);
}

// "01-03,7" are 01, 02, 03 and 7.
std::vector<std::string> numbers_of_ranges(const std::string& ranges, Count for_each) {
  std::vector<std::string> numbers;
  for (const std::string& range : split(ranges, ',')) {
    const std::vector<std::string> ends = split(range, '-');
    const std::optional<Count> first = parse_number(ends.front()), last = parse_number(ends.back());
    if (ends.size() > 2 || !first || !last || *first > *last || ends.back().size() > 12)
      throw Error("expected a range such as 1-4, not '{:.40}'", range);
    check_count((std::ssize(numbers) + *last - *first + 1) * for_each);
    for (Count number = *first; number <= *last; ++number)
      numbers.push_back(fmt::format("{:0{}}", number, ends.front().size()));
  }
  return numbers;
}

std::vector<std::string> expanded(std::string pattern) {
  std::vector<std::string> names(1);
  for (std::size_t open = 0; (open = pattern.find('[')) != std::string::npos;) {
    const std::size_t close = pattern.find(']', open);
    if (close == std::string::npos) throw Error("a '[' has no ']'");
    const std::vector<std::string> numbers =
        numbers_of_ranges(pattern.substr(open + 1, close - open - 1), std::ssize(names));
    for (const std::string& start : std::exchange(names, {})) {
      for (const std::string& number : numbers)
        names.push_back(fmt::format("{}{}{}", start, pattern.substr(0, open), number));
    }
    pattern.erase(0, close + 1);
  }
  for (std::string& name : names) name += pattern;
  return names;
}

HostLine parse_attributes(const std::vector<std::string>& words) {
  HostLine host;
  for (auto word = words.begin() + 1; word != words.end(); ++word) {
    const std::size_t equals = word->find('=');
    const std::string key = equals == std::string::npos ? "" : word->substr(0, equals);
    if (key == "slots" || key == "cpu" || key == "count") {
      host.slots = parse_slots(word->substr(equals + 1));
    } else if (key == "max_slots" || key == "max-slots") {
      host.most_slots = parse_slots(word->substr(equals + 1));
    } else if (key != "ifhn" && key != "user" && key != "username" && key != "port" && key != "binding") {
      throw Error("expected NAME, NAME:SLOTS or NAME slots=SLOTS, but found '{:.40}'", *word);
    }
  }
  return host;
}

void parse_line(std::string text, int number, std::vector<HostLine>& hosts) {
  constexpr std::size_t longest_name = 255;
  text.erase(std::min(text.find('#'), text.size()));
  for (const auto& [loose, tight] : {std::pair(" =", "="), {"= ", "="}, {", ", ","}})
    boost::replace_all(text, loose, tight);
  const std::vector<std::string> words = words_of(text);
  if (words.empty()) return;
  const HostLine attributes = parse_attributes(words);
  for (std::string item : split_hosts(words.front())) {
    HostLine host = attributes;
    host.line = number;
    if (const std::size_t mark = item.find_first_of(":*"); mark != std::string::npos) {
      host.has_colon = item[mark] == ':';
      host.slots = parse_slots(item.substr(mark + 1));
      item.erase(mark);
    }
    item.erase(0, item.find('@') + 1);
    // A number is more likely a column of slots.
    if (item.empty() || item.find_first_of(";=\"^") != std::string::npos || parse_number(item) ||
        item.substr(0, item.find('[')).size() > longest_name)
      throw Error("expected hosts' names, not '{:.40}'", words.front());
    for (std::string& name : expanded(item)) hosts.emplace_back(host).name = std::move(name);
    if (std::ssize(hosts) > most_ranks) throw Error("it has more than the limit of {} entries", most_ranks);
  }
}

}  // namespace

std::vector<HostLine> read_hostfile(const std::string& path, const std::vector<std::string>& known) {
  return parse_hosts(read_text_file(path), path, known);
}

std::vector<HostLine> parse_hosts(const std::string& text, const std::string& source,
                                  const std::vector<std::string>& known) {
  const std::unordered_set<std::string_view> names(known.begin(), known.end());
  std::vector<HostLine> hosts;
  int number = 0;
  for (const std::string& line : lines_of(text)) {
    try {
      ++number;
      const std::size_t colon = line.rfind(':');
      if (names.contains(line)) {
        hosts.push_back({.name = line, .line = number});
      } else if (colon != std::string::npos && names.contains(line.substr(0, colon)) &&
                 parse_number(line.substr(colon + 1))) {
        hosts.push_back({.name = line.substr(0, colon),
                         .slots = parse_slots(line.substr(colon + 1)),
                         .line = number,
                         .has_colon = true});
      } else {
        parse_line(line, number, hosts);
      }
    } catch (const Error& error) {
      throw Error("{}:{}: {}", source, number, error.what());
    }
  }
  if (hosts.empty()) throw Error("{}: the host file names no hosts", source);
  return hosts;
}

std::vector<std::string> expand_hosts(const std::string& list) {
  std::vector<std::string> names;
  for (const std::string& item : split_hosts(list)) {
    if (!item.empty()) std::ranges::move(expanded(item), std::back_inserter(names));
    check_count(std::ssize(names));
  }
  return names;
}

std::vector<std::string> names_in(const std::string& text) {
  std::vector<std::string> names;
  if (text.empty()) return names;
  for (HostLine& host : merged_as_in_open_mpi(parse_hosts(text, "the list of hosts")))
    names.push_back(std::move(host.name));
  return names;
}

std::string list_of_hosts(const std::vector<std::string>& names) {
  const auto stem = [](const std::string& name) { return name.substr(0, name.find_last_not_of("0123456789") + 1); };
  const auto digits = [&](const std::string& name) { return name.substr(stem(name).size()); };
  const auto number = [&](const std::string& name) {
    return digits(name).size() > 12 ? std::nullopt : parse_number(digits(name));
  };
  std::vector<std::string> groups;
  for (auto first = names.begin(), end = first; first != names.end(); first = end) {
    end = std::find_if(first + 1, names.end(), [&](const std::string& name) {
      return !number(*first) || !number(name) || stem(name) != stem(*first);
    });
    std::vector<std::string> ranges;
    for (auto low = first, high = first; low != end; low = ++high) {
      while (high + 1 != end && digits(high[1]) == fmt::format("{:0{}}", *number(*high) + 1, digits(*low).size()))
        ++high;
      ranges.push_back(digits(*low) + (high == low ? "" : '-' + digits(*high)));
    }
    groups.push_back(end == first + 1 ? *first : fmt::format("{}[{}]", stem(*first), fmt::join(ranges, ",")));
  }
  return fmt::format("{}", fmt::join(groups, ","));
}

std::vector<HostLine> merged_as_in_open_mpi(const std::vector<HostLine>& hosts) {
  std::vector<HostLine> merged;
  std::unordered_map<std::string, std::size_t> places;
  for (const HostLine& host : hosts) {
    const auto [place, is_new] = places.try_emplace(host.name, merged.size());
    HostLine& whole = is_new ? merged.emplace_back(host) : merged[place->second];
    if (!is_new) whole.slots = std::min(whole.slots.value_or(1) + host.slots.value_or(1), most_ranks);
    if (!whole.slots) whole.slots = host.most_slots;
  }
  return merged;
}

}  // namespace mpiemu::platform
