#include "trace/timeline.hpp"

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/files.hpp"

namespace mpiemu::trace {

Timeline::Timeline(const std::string& path, int ranks)
    : path_(std::filesystem::absolute(path)), draft_(draft_of(path_)), file_(draft_) {
  if (!file_) throw Error("cannot write {}: {}", path, std::strerror(errno));
  file_
      << R"({"displayTimeUnit":"ns","traceEvents":[{"ph":"M","name":"process_name","pid":1,"args":{"name":"mpiemu"}})";
  for (int rank = 0; rank < ranks; ++rank) {
    file_ << fmt::format(
        ",\n"
        R"({{"ph":"M","name":"thread_name","pid":1,"tid":{},"args":{{"name":"rank {}"}}}})",
        rank + 1, rank);
  }
}

Timeline::~Timeline() { std::remove(draft_.c_str()); }

// Perfetto counts in nanoseconds, and drops a slice that rounding makes overlap its neighbour.
void Timeline::add(int rank, const char* name, Time start, Time end) {
  const Count from = start.count() / 1000;
  const Count length = end.count() / 1000 - from;
  file_ << fmt::format(
      ",\n"
      R"({{"ph":"X","name":{},"pid":1,"tid":{},"ts":{}.{:03},"dur":{}.{:03}}})",
      nlohmann::json(name).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace), rank + 1, from / 1000,
      from % 1000, length / 1000, length % 1000);
}

void Timeline::close() {
  file_ << "\n]}\n";
  file_.close();
  if (!file_ || std::rename(draft_.c_str(), path_.c_str()) != 0)
    throw Error("cannot write {}: {}", path_, std::strerror(errno));
}

}  // namespace mpiemu::trace
