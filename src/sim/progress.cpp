#include "sim/progress.hpp"

#include <fmt/core.h>

#include "platform/quantity.hpp"

namespace mpiemu::sim {

void run_showing_progress(services::Cluster& cluster, const std::function<int()>& unfinished_ranks) {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  constexpr std::size_t events_between_looks = 128;
  const Clock::time_point start = Clock::now();
  Clock::duration due = 2s;
  while (cluster.events.run_some(events_between_looks)) {
    const Clock::duration elapsed = Clock::now() - start;
    if (elapsed < due) continue;
    due = elapsed + std::min<Clock::duration>(elapsed, 30s);
    Count messages = 0;
    for (const transport::ProtocolUse& use : cluster.transport.protocols_used()) messages += use.messages;
    fmt::print(stderr, "mpiemu: after {} s: {} simulated, {} messages, {} of {} ranks finished\n", elapsed / 1s,
               platform::format_time(cluster.events.now()), messages, cluster.size() - unfinished_ranks(),
               cluster.size());
    std::fflush(stderr);
  }
}

}  // namespace mpiemu::sim
