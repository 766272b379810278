// After the first line come the heading as a line of JSON, the calls' names, and then for each rank a count and as many
// bursts. A burst is a name's number and nanoseconds. A negative number is the complement of a name's, and then the
// unfiltered nanoseconds, the two sites, the page faults, the threads and the opening follow. Version 1 has neither
// those nor a heading.

#include <cerrno>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "compute/saved_bursts.hpp"

namespace mpiemu::compute {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ByDistance, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Kind::Sampled, share, moving, plain, traffic)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Kind, from, to, opening, sampled_time, first_share, phases,
                                                times_per_byte, warm_share, is_mixed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SavedBursts::Heading, origin, core_rate, uncertainty, kinds, starts)

namespace {

constexpr std::string_view format_name = "mpiemu-compute";
constexpr int format_version = 2;

SavedBursts::Heading read_heading(std::istream& file, const std::string& path) {
  std::string line;
  std::getline(file >> std::ws, line);
  try {
    auto heading = nlohmann::json::parse(line).get<SavedBursts::Heading>();
    const auto has_no_time = [](const Kind& kind) { return kind.sampled_time <= 0 || kind.warm_share <= 0; };
    if (heading.core_rate > 0 && std::ranges::none_of(heading.kinds, has_no_time)) return heading;
  } catch (const nlohmann::json::exception& error) {
    throw Error("{} is cut short or damaged, in its heading: {}", path, error.what());
  }
  throw Error("{} is damaged, in its heading", path);
}

}  // namespace

SavedBursts::SavedBursts(const std::string& path, int ranks) : ranks_(ranks) {
  std::ifstream file(path);
  if (!file)
    throw Error("--compute takes measured, none or a file, and cannot read {}: {}", path, std::strerror(errno));
  std::string word;
  int version = 0, saved_ranks = 0, names = 0;
  if (!(file >> std::setw(format_name.size() + 2) >> word >> version >> saved_ranks >> names) || word != format_name)
    throw Error("{} was not written by --save-compute", path);
  if (version < 1 || version > format_version)
    throw Error("{} has format version {}, and this mpiemu reads versions up to {}", path, version, format_version);
  if (saved_ranks != ranks)
    throw Error("{} holds the compute times of {} ranks, and this run has {}", path, saved_ranks, ranks);
  if (version > 1) heading = read_heading(file, path);
  for (int name = 0; name < names && file >> word; ++name) name_of(word);
  for (Rank& rank : ranks_) {
    std::size_t count = 0;
    file >> count;
    for (Entry entry; rank.bursts.size() < count && file >> entry.name >> entry.time; entry = {}) {
      entry.unfiltered = entry.time;
      if (entry.name < 0 && version > 1) {
        entry.name = ~entry.name;
        file >> entry.unfiltered >> entry.from >> entry.to >> entry.page_faults >> entry.threads >> entry.opening;
      }
      if (entry.name < 0 || entry.name >= std::ssize(names_) || entry.threads <= 0 ||
          std::min({entry.time, entry.unfiltered, entry.page_faults}) < 0)
        file.setstate(std::ios::failbit);
      entry.time *= 1000;
      entry.unfiltered *= 1000;
      rank.bursts.push_back(entry);
    }
    if (!file) throw Error("{} is cut short or damaged, at rank {}", path, &rank - ranks_.data());
  }
}

std::string SavedBursts::text() const {
  std::string text =
      fmt::format("{} {} {} {}\n{}\n", format_name, format_version, ranks_.size(), names_.size(),
                  nlohmann::json(heading).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  for (const std::string& name : names_) text += name + '\n';
  for (const Rank& rank : ranks_) {
    text += std::to_string(rank.bursts.size());
    for (const Entry& entry : rank.bursts) {
      const bool is_plain =
          entry.time < long_burst_picoseconds && entry.unfiltered == entry.time && entry.page_faults == 0;
      text += fmt::format(" {} {}", is_plain ? entry.name : ~entry.name, entry.time / 1000);
      if (!is_plain)
        text += fmt::format(" {} {} {} {} {} {}", entry.unfiltered / 1000, entry.from, entry.to, entry.page_faults,
                            entry.threads, entry.opening);
    }
    text += '\n';
  }
  return text;
}

}  // namespace mpiemu::compute
