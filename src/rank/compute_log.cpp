#include "rank/compute_log.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "base/error.hpp"

namespace mpiemu::rank {
namespace {

constexpr std::string_view format_name = "mpiemu-compute";
constexpr int format_version = 1;
// Less than this between two polls is only the loop around them, and no work.
constexpr double tight_loop = 1e6;

}  // namespace

// After the heading come the names, and then for each rank a count and as many pairs of name and nanoseconds.
ComputeLog::ComputeLog(const std::string& path, int ranks) : ranks_(ranks) {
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
    for (Stretch stretch{}; rank.stretches.size() < count && file >> stretch.name >> stretch.time;) {
      if (stretch.name < 0 || stretch.name >= std::ssize(names_) || stretch.time < 0) file.setstate(std::ios::failbit);
      rank.stretches.push_back({stretch.time * 1000, stretch.name});
    }
    if (!file) throw Error("{} is cut short or damaged, at rank {}", path, &rank - ranks_.data());
  }
}

std::string ComputeLog::text() const {
  std::string text = fmt::format("{} {} {} {}\n", format_name, format_version, ranks_.size(), names_.size());
  for (const std::string& name : names_) text += name + '\n';
  for (const Rank& rank : ranks_) {
    text += std::to_string(rank.stretches.size());
    for (const Stretch& stretch : rank.stretches) text += fmt::format(" {} {}", stretch.name, stretch.time / 1000);
    text += '\n';
  }
  return text;
}

int ComputeLog::name_of(const std::string& name) {
  const auto found = std::ranges::find(names_, name);
  if (found != names_.end()) return static_cast<int>(found - names_.begin());
  const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
  is_poll_.push_back(!has("MPI_") || has("Test") || has("MPI_Iprobe") || has("Improbe") || has("Wtime") ||
                     has("Waitsome") || has("get_status"));
  names_.push_back(name);
  return static_cast<int>(names_.size() - 1);
}

int ComputeLog::name_of(const Function* function) {
  const std::size_t at = function == nullptr ? 0 : function->id + 1;
  if (names_by_function_.size() <= at) names_by_function_.resize(at + 1, -1);
  if (names_by_function_[at] < 0) names_by_function_[at] = name_of(function == nullptr ? "other" : function->name);
  return names_by_function_[at];
}

void ComputeLog::add(int rank, const Function* function, double time) {
  ranks_[rank].stretches.push_back({static_cast<float>(time), name_of(function)});
}

double ComputeLog::take(int rank, const Function* function) {
  const int name = name_of(function);
  auto& [stretches, next] = ranks_[rank];
  const bool is_logged = next < stretches.size() && stretches[next].name == name;
  if (!is_logged && is_poll_[name]) return 0;
  double time = 0;
  for (; next < stretches.size() && stretches[next].name != name && is_poll_[stretches[next].name]; ++next) {
    if (stretches[next].time > tight_loop) time += stretches[next].time;
  }
  if (next == stretches.size() || stretches[next].name != name) ++strays_;
  return next == stretches.size() ? time : time + stretches[next++].time;
}

}  // namespace mpiemu::rank
