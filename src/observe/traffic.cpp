#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "base/files.hpp"
#include "observe/built_in.hpp"

namespace mpiemu::observe {
namespace {

class Traffic final : public Observer {
 public:
  explicit Traffic(std::string path) : path_(std::move(path)) {}

  bool follows_messages() const override { return false; }

  void sent(int source, int destination, Bytes bytes) override {
    Tally& tally = pairs_[Count{source} << 32 | destination];
    ++tally.messages;
    tally.bytes += bytes;
  }

  void report(Result& /*result*/) override {
    std::vector<std::pair<Count, Tally>> rows(pairs_.begin(), pairs_.end());
    std::ranges::sort(rows, {}, [](const auto& row) { return row.first; });
    std::string text = "src,dst,messages,bytes\n";
    for (const auto& [pair, tally] : rows)
      text += fmt::format("{},{},{},{}\n", pair >> 32, pair & INT32_MAX, tally.messages, tally.bytes);
    write_file(path_, text);
  }

 private:
  struct Tally {
    Count messages = 0;
    Bytes bytes = 0;
  };

  std::string path_;
  std::unordered_map<Count, Tally> pairs_;
};

}  // namespace

std::unique_ptr<Observer> make_traffic(const std::string& path) { return std::make_unique<Traffic>(path); }

}  // namespace mpiemu::observe
