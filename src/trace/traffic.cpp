#include "trace/traffic.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

namespace mpiemu::trace {

std::string Traffic::csv() const {
  std::vector<std::pair<Count, Tally>> rows(pairs_.begin(), pairs_.end());
  std::ranges::sort(rows, {}, &std::pair<Count, Tally>::first);
  std::string text = "src,dst,messages,bytes\n";
  for (const auto& [pair, tally] : rows) {
    text += fmt::format("{},{},{},{}\n", pair >> 32, pair & 0xFFFFFFFF, tally.messages, tally.bytes);
  }
  return text;
}

}  // namespace mpiemu::trace
