#include "network/xml_screening.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <string_view>

#include "base/error.hpp"
#include "network/xml_channel.hpp"

namespace mpiemu::network {
namespace {

constexpr auto absent = std::string::npos;

struct Unmodelled {
  std::string_view mark;
  std::string_view what;
};

constexpr std::string_view profiles = "profiles that vary a host or link over time";
constexpr std::array<Unmodelled, 10> unmodelled{{{"availability_file", profiles},
                                                 {"speed_file", profiles},
                                                 {"state_file", profiles},
                                                 {"bandwidth_file", profiles},
                                                 {"latency_file", profiles},
                                                 {"<trace", profiles},
                                                 {"\"WIFI\"", "Wi-Fi links"},
                                                 {"'WIFI'", "Wi-Fi links"},
                                                 {"<actor", "actors"},
                                                 {"<process", "actors"}}};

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

}  // namespace

std::string screen_xml(const std::string& path, std::string text) {
  std::erase(text, '\r');
  blank_sections(text, "<!--", "-->");
  blank_sections(text, "<config", "</config>");
  for (const auto& [mark, what] : unmodelled) {
    const std::size_t at = text.find(mark);
    if (at == absent) continue;
    const auto line = 1 + std::ranges::count(std::string_view(text).substr(0, at), '\n');
    throw Error("{}:{}: mpiemu does not model {}", path, line, what);
  }
  return text;
}

std::string explain_complaint(const std::string& path, std::string complaint) {
  boost::replace_all(complaint, xml_reader_input, path);
  boost::trim(complaint);
  return fmt::format("{}: {}", path, complaint);
}

}  // namespace mpiemu::network
