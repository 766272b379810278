#include "network/simgrid/screening.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <string_view>

#include "base/error.hpp"
#include "base/text.hpp"
#include "network/simgrid/channel.hpp"
#include "platform/machine.hpp"

namespace mpiemu::network {
namespace {

constexpr auto absent = std::string::npos;

void blank(std::string& text, std::size_t begin, std::size_t end) {
  for (std::size_t at = begin; at < end; ++at) {
    if (text[at] != '\n') text[at] = ' ';
  }
}

// One that is never closed stays, for SimGrid to report.
void blank_sections(std::string& text, std::string_view opening, std::string_view closing) {
  for (std::size_t begin = 0; (begin = text.find(opening, begin)) != absent;) {
    const std::size_t end = text.find(closing, begin);
    if (end == absent) return;
    blank(text, begin, end + closing.size());
  }
}

// SimGrid would build every host before anything could be said.
void check_host_count(const std::string& path, std::string_view text) {
  double hosts = 0;
  for (std::size_t at = 0; (at = text.find("radical", at + 1)) != absent;) {
    const std::size_t first = text.find_first_of("'\"", at) + 1;
    for (const std::string& part : split(text.substr(first, text.find_first_of("'\"", first) - first), ',')) {
      const std::vector<std::string> ends = split(part, '-');
      hosts += 1 + std::max(0.0, std::strtod(ends.back().c_str(), nullptr) - std::strtod(ends[0].c_str(), nullptr));
    }
  }
  if (hosts > platform::most_nodes)
    throw Error("{}: there are more hosts than the limit of {}", path, platform::most_nodes);
}

}  // namespace

std::string screen_xml(const std::string& path, std::string text) {
  std::erase(text, '\r');
  blank_sections(text, "<!--", "-->");
  blank_sections(text, "<config", "</config>");
  blank_sections(text, "<config", "/>");
  check_host_count(path, text);
  return text;
}

std::string explain_complaint(const std::string& path, std::string complaint) {
  boost::replace_all(complaint, helper_input, path);
  boost::trim(complaint);
  if (complaint == "Not a valid model!")
    return path + ": a zone's routing is none that SimGrid knows, such as Full or Floyd";
  // What SimGrid says of its own inner checks means nothing to a user.
  if (complaint.empty() || complaint.find("Assertion") != absent || complaint.find("Impossible Did Happen") != absent)
    return path + ": SimGrid cannot build this platform; check its zones' routes, gateways and topology parameters";
  return fmt::format("{}: {}", path, complaint);
}

}  // namespace mpiemu::network
