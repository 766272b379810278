#include "services/cluster.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace mpiemu::services {
namespace {

using namespace std::chrono_literals;

// No launcher kills a job at once, and programs rely on that: rank 0 prints the complaint while the others abort.
constexpr Time time_to_abort = 200us;

}  // namespace

Cluster::Cluster(platform::Machine sized, host::Host& ranks_host, const Options& options)
    : host(ranks_host),
      machine(std::move(sized)),
      selector(options.selector.empty() ? platform().selector : options.selector),
      no_eager(options.no_eager),
      observers(machine),
      network(network::make_network(events, platform(), options.network)),
      transport(events, *network, machine, options.environment, host),
      selection(
          {selector, options.algorithms, options.environment, size(), platform().collective_hardware.has_value()}),
      communicators(machine, selection, observers),
      folds_memory_(options.folds_memory) {}

Time Cluster::hardware_time(Collective collective, Bytes bytes) {
  const std::optional<platform::CollectiveHardware>& hardware = platform().collective_hardware;
  if (!hardware) throw Error("the algorithm 'hardware' needs a platform with collective_hardware");
  if (!hardware_reach_) {
    int hops = 0;
    bool shares_nodes = false;
    std::vector<bool> seen(*platform().nodes);
    for (const platform::Location& location : machine.ranks) {
      shares_nodes |= seen[location.node];
      if (!seen[location.node]) hops = std::max(hops, network->hop_count(machine.ranks.front(), location));
      seen[location.node] = true;
    }
    hardware_reach_ = hops * hardware->hop_latency + (shares_nodes ? hardware->in_node_latency : Time{});
  }
  const Time latency = collective == Collective::barrier ? hardware->barrier_latency : hardware->latency;
  return latency + *hardware_reach_ + bytes / hardware->bandwidth;
}

void Cluster::fail(int status, std::string message) {
  if (failure) return;
  failure = {status % 256 == 0 ? 1 : status & 0xFF, std::move(message), events.now()};
  events.schedule(events.now() + time_to_abort, *this);
}

}  // namespace mpiemu::services
