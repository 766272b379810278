#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <span>
#include <utility>

#include "base/output_file.hpp"
#include "observe/built_in.hpp"

namespace mpiemu::observe {
namespace {

class Timeline final : public Observer {
 public:
  Timeline(const std::string& path, int ranks) : file_(path), entered_(ranks) {
    file_.add(
        R"({"displayTimeUnit":"ns","traceEvents":[{"ph":"M","name":"process_name","pid":1,"args":{"name":"mpiemu"}})");
    for (int rank = 0; rank < ranks; ++rank) {
      file_.add(
          fmt::format(",\n"
                      R"({{"ph":"M","name":"thread_name","pid":1,"tid":{},"args":{{"name":"rank {}"}}}})",
                      rank + 1, rank));
    }
  }

  bool follows_messages() const override { return false; }

  void entered(int rank, const Call& call, Time now) override { entered_[rank].push_back({call.function, now}); }

  // A stretch may hold many like calls, and others that took no time.
  void spent(int rank, const Call& call, Time start, Time end) override {
    std::vector<Entry>& entries = entered_[rank];
    const auto later = std::ranges::find_if(entries, [&](const Entry& entry) { return entry.time >= end; });
    bool has_begun = false;
    for (const Entry& entry : std::span(entries.begin(), later)) {
      if (entry.function != call.function) {
        add_slice(rank, entry.function, entry.time, entry.time);
      } else if (std::exchange(has_begun, true)) {
        const Time cut = std::max(start, entry.time);
        add_slice(rank, call.function, std::exchange(start, cut), cut);
      }
    }
    entries.erase(entries.begin(), later);
    add_slice(rank, call.function, start, end);
  }

  void report(Result& /*result*/) override {
    for (int rank = 0; rank < std::ssize(entered_); ++rank) {
      for (const Entry& entry : entered_[rank]) add_slice(rank, entry.function, entry.time, entry.time);
    }
    file_.add("\n]}\n");
    file_.finish();
  }

 private:
  struct Entry {
    const ApiFunction* function;
    Time time;
  };

  // Perfetto counts in nanoseconds, and drops a slice that rounding makes overlap its neighbour.
  void add_slice(int rank, const ApiFunction* function, Time start, Time end) {
    const nlohmann::json name = function != nullptr ? function->name : "compute";
    const Count from = start.count() / 1000;
    const Count length = end.count() / 1000 - from;
    file_.add(
        fmt::format(",\n"
                    R"({{"ph":"X","name":{},"pid":1,"tid":{},"ts":{}.{:03},"dur":{}.{:03}}})",
                    name.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace), rank + 1, from / 1000,
                    from % 1000, length / 1000, length % 1000));
  }

  OutputFile file_;
  std::vector<std::vector<Entry>> entered_;  // by rank, the calls that have no slice yet
};

}  // namespace

std::unique_ptr<Observer> make_timeline(const std::string& path, int ranks) {
  return std::make_unique<Timeline>(path, ranks);
}

}  // namespace mpiemu::observe
