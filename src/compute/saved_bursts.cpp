#include "compute/saved_bursts.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "base/error.hpp"

namespace mpiemu::compute {
namespace {

constexpr std::string_view format_name = "mpiemu-compute";
constexpr int format_version = 1;
constexpr const char* other_call = "other";
// Less than this between two polls is only the loop around them, and no work.
constexpr double tight_loop = 1e6;

}  // namespace

// After the heading come the names, and then for each rank a count and as many pairs of name and nanoseconds.
SavedBursts::SavedBursts(const std::string& path, int ranks) : ranks_(ranks) {
  std::ifstream file(path);
  if (!file)
    throw Error("--compute takes measured, none or a file, and cannot read {}: {}", path, std::strerror(errno));
  std::string word;
  int version = 0, logged_ranks = 0, names = 0;
  if (!(file >> word >> version >> logged_ranks >> names) || word != format_name)
    throw Error("{} was not written by --save-compute", path);
  if (version != format_version)
    throw Error("{} has format version {}, and this mpiemu reads version {}", path, version, format_version);
  if (logged_ranks != ranks)
    throw Error("{} holds the compute times of {} ranks, and this run has {}", path, logged_ranks, ranks);
  for (int name = 0; name < names && file >> word; ++name) name_of(word);
  for (Rank& rank : ranks_) {
    std::size_t count = 0;
    file >> count;
    for (Entry entry{}; rank.bursts.size() < count && file >> entry.name >> entry.time;) {
      if (entry.name < 0 || entry.name >= std::ssize(names_) || entry.time < 0) file.setstate(std::ios::failbit);
      rank.bursts.push_back({entry.time * 1000, entry.name});
    }
    if (!file) throw Error("{} is cut short or damaged, at rank {}", path, &rank - ranks_.data());
  }
}

std::string SavedBursts::text() const {
  std::string text = fmt::format("{} {} {} {}\n", format_name, format_version, ranks_.size(), names_.size());
  for (const std::string& name : names_) text += name + '\n';
  for (const Rank& rank : ranks_) {
    text += std::to_string(rank.bursts.size());
    for (const Entry& entry : rank.bursts) text += fmt::format(" {} {}", entry.name, entry.time / 1000);
    text += '\n';
  }
  return text;
}

int SavedBursts::name_of(const std::string& name) {
  const auto found = std::ranges::find(names_, name);
  if (found != names_.end()) return static_cast<int>(found - names_.begin());
  varies_.push_back(name == other_call || function_named(name).traits.varies);
  names_.push_back(name);
  return static_cast<int>(names_.size() - 1);
}

int SavedBursts::name_of(const ApiFunction* function) {
  const std::size_t at = function == nullptr ? 0 : static_cast<int>(function->id) + 1;
  if (names_by_function_.size() <= at) names_by_function_.resize(at + 1, -1);
  if (names_by_function_[at] < 0) names_by_function_[at] = name_of(function == nullptr ? other_call : function->name);
  return names_by_function_[at];
}

void SavedBursts::add(int rank, const ApiFunction* function, double time) {
  ranks_[rank].bursts.push_back({static_cast<float>(time), name_of(function)});
}

double SavedBursts::take(int rank, const ApiFunction* function) {
  const int name = name_of(function);
  auto& [bursts, next] = ranks_[rank];
  const bool is_logged = next < bursts.size() && bursts[next].name == name;
  if (!is_logged && varies_[name]) return 0;
  double time = 0;
  for (; next < bursts.size() && bursts[next].name != name && varies_[bursts[next].name]; ++next) {
    if (bursts[next].time > tight_loop) time += bursts[next].time;
  }
  if (next == bursts.size() || bursts[next].name != name) ++strays_;
  return next == bursts.size() ? time : time + bursts[next++].time;
}

}  // namespace mpiemu::compute
