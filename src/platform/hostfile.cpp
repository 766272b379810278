#include "platform/hostfile.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <sstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "platform/machine.hpp"

namespace mpiemu::platform {
namespace {

int parse_slots(std::string_view text) {
  int slots = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), slots);
  if (error != std::errc{} || end != text.end() || slots < 1 || slots > most_ranks) {
    throw Error("expected a number of slots from 1 to {}, not '{}'", most_ranks, text);
  }
  return slots;
}

// The name is empty for a line without a host.
HostLine parse_line(std::string text) {
  text.erase(std::min(text.find('#'), text.size()));
  boost::replace_all(text, " =", "=");
  boost::replace_all(text, "= ", "=");
  std::istringstream words(text);
  HostLine host;
  words >> host.name;
  if (host.name.find_first_of(",;=") != std::string::npos) throw Error("expected one host's name, not '{}'", host.name);
  if (const std::size_t colon = host.name.find(':'); colon != std::string::npos) {
    if (colon == 0) throw Error("expected a host's name before '{}'", host.name);
    host.slots = parse_slots(std::string_view(host.name).substr(colon + 1));
    host.name.erase(colon);
  }
  for (std::string word; words >> word;) {
    const std::size_t equals = word.find('=');
    const std::string key = word.substr(0, equals);
    if (equals != std::string::npos && (key == "slots" || key == "cpu" || key == "count")) {
      host.slots = parse_slots(std::string_view(word).substr(equals + 1));
    } else if (key != "max_slots" && key != "max-slots" && key != "ifhn" && key != "user" && key != "binding") {
      throw Error("expected NAME, NAME:SLOTS or NAME slots=SLOTS, but found '{}'", word);
    }
  }
  return host;
}

}  // namespace

std::vector<HostLine> read_hostfile(const std::string& path) {
  std::string text = read_text_file(path);
  boost::replace_all(text, "\r\n", "\n");
  boost::replace_all(text, "\r", "\n");
  boost::replace_all(text, "\u00a0", " ");
  std::istringstream lines(text);
  std::vector<HostLine> hosts;
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    try {
      HostLine host = parse_line(line);
      host.line = number;
      if (!host.name.empty()) hosts.push_back(std::move(host));
    } catch (const Error& error) {
      throw Error("{}:{}: {}", path, number, error.what());
    }
  }
  if (hosts.empty()) throw Error("{}: the host file names no hosts", path);
  return hosts;
}

}  // namespace mpiemu::platform
