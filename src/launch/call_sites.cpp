#include "launch/call_sites.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "launch/real_mpi.hpp"

namespace mpiemu::launch {

std::vector<std::string> describe_sites(const std::vector<trace::Details::Site>& sites) {
  constexpr std::size_t most_sites = 25;
  std::vector<std::string> places;
  for (const trace::Details::Site& site : sites) {
    if (site.module.empty() || places.size() == most_sites) break;
    const std::string offset = fmt::format("{:#x}", site.offset);
    const std::vector<std::string> lines =
        split(output_of(R"(addr2line --functions --demangle --basenames -e "$1" "$2")", {site.module, offset}), '\n');
    const std::string& line = lines.at(1);
    places.push_back(
        fmt::format("{}, {}", lines[0].substr(0, lines[0].find('(', 1)),
                    line.ends_with('?') || line.starts_with('?') ? offset : line.substr(0, line.find(' '))));
  }
  return places;
}

}  // namespace mpiemu::launch
