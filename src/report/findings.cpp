#include "report/findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace mpiemu::report {

// Halving one part of the critical path shortens that path by half of the part. Another path may then be the longest,
// so that is the most that can be saved.
std::vector<std::string> findings(const observe::Result& result) {
  using enum observe::Details::Part;
  const observe::Details& details = *result.details;
  const double total = to_seconds(result.predicted);
  if (total == 0) return {"The run takes no simulated time."};
  const auto& path = details.critical_path;
  const auto at_most = [&](double seconds) { return std::ceil(100 * seconds / 2 / total); };
  const auto largest = std::ranges::max_element(path);
  std::vector<std::string> lines = {
      fmt::format("The largest part of the critical path is {}, with {:.0f}%.",
                  observe::Details::part_names[largest - path.begin()], 100 * *largest / total),
      fmt::format("Halving latency would save at most {}%.", at_most(path[latency])),
      fmt::format("Doubling bandwidth would save at most {}%.", at_most(path[bandwidth] + path[contention]))};
  if (result.compute > Time{})
    lines.push_back(fmt::format("Cores twice as fast would save at most {}%.", at_most(path[compute])));

  double mean_compute = 0;
  double mean_waiting = 0;
  for (const observe::Details::RankTime& rank : details.ranks) {
    mean_compute += rank.compute / result.ranks;
    mean_waiting += rank.waiting / result.ranks;
  }
  const auto busiest = std::ranges::max_element(details.ranks, {}, &observe::Details::RankTime::compute);
  if (mean_waiting > 0.1 * total)
    lines.push_back(
        fmt::format("The mean rank spends {:.0f}% of the time waiting for others.", 100 * mean_waiting / total));
  if (busiest->compute - mean_compute > 0.1 * total) {
    lines.push_back(fmt::format("The load is uneven: rank {} computes {:.1f} times as long as the mean.",
                                busiest - details.ranks.begin(), busiest->compute / mean_compute));
  }
  if (!details.links.empty() && details.links.front().busy_seconds > 0.5 * total) {
    lines.push_back(fmt::format("The link {} is busy for {:.0f}% of the time.", details.links.front().name,
                                100 * details.links.front().busy_seconds / total));
  }
  return lines;
}

}  // namespace mpiemu::report
