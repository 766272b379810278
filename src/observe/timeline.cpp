#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/output_file.hpp"
#include "observe/built_in.hpp"

namespace mpiemu::observe {
namespace {

class Timeline final : public Observer {
 public:
  Timeline(const std::string& path, int ranks) : file_(path) {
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

  // Perfetto counts in nanoseconds, and drops a slice that rounding makes overlap its neighbour.
  void spent(int rank, const Call& call, Time start, Time end) override {
    const nlohmann::json name = call.function != nullptr ? call.function->name : "compute";
    const Count from = start.count() / 1000;
    const Count length = end.count() / 1000 - from;
    file_.add(
        fmt::format(",\n"
                    R"({{"ph":"X","name":{},"pid":1,"tid":{},"ts":{}.{:03},"dur":{}.{:03}}})",
                    name.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace), rank + 1, from / 1000,
                    from % 1000, length / 1000, length % 1000));
  }

  void report(Result& /*result*/) override {
    file_.add("\n]}\n");
    file_.finish();
  }

 private:
  OutputFile file_;
};

}  // namespace

std::unique_ptr<Observer> make_timeline(const std::string& path, int ranks) {
  return std::make_unique<Timeline>(path, ranks);
}

}  // namespace mpiemu::observe
