#pragma once

#include <map>
#include <set>

#include "network/network.hpp"
#include "network/simgrid/linked/versions.hpp"
#include "network/simgrid/protocol.hpp"

namespace mpiemu::network {

// The energy of hosts, by SimGrid's plugin, and of links, from the loads that SimGrid gives them. Its plugin for those
// misses a change of load that other links' transfers or a profile bring about.
class EnergyMeter {
 public:
  using BusyLinks = std::map<const s4u::Link*, int>;  // with their transfers

  // It must be made before the platform. The links outlive it.
  EnergyMeter(const EngineSetup& setup, const BusyLinks& busy_links);

  // For a link that is no cable, and so draws nothing.
  void exempt(const s4u::Link& link) { exempt_.insert(&link); }
  // Before a transfer crosses it.
  void add(const s4u::Link& link) { used_.try_emplace(&link); }
  // Before time passes.
  void note_bandwidths();

  // Nothing if it has no figures.
  static std::optional<double> of_host(const s4u::Host& host);
  Energy total(const std::set<const s4u::Host*>& hosts_with_ranks) const;

 private:
  struct Use {
    double bandwidth = 0;     // since time last passed
    double full_seconds = 0;  // for which its load so far would have filled it
  };

  EngineSetup::Watts watts_of(const s4u::Link& link) const;

  EngineSetup::Watts link_watts_;
  const BusyLinks& busy_links_;
  std::set<const s4u::Link*> exempt_;
  std::map<const s4u::Link*, Use> used_;
};

}  // namespace mpiemu::network
