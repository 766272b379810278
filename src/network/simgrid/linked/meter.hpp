#pragma once

#include <set>

#include "network/network.hpp"
#include "network/simgrid/linked/versions.hpp"
#include "network/simgrid/protocol.hpp"

namespace mpiemu::network {

// The energy of hosts and links, by SimGrid's plugins. It must be made before the platform.
class EnergyMeter {
 public:
  explicit EnergyMeter(const EngineSetup& setup);

  // For a link that is no cable, and so draws nothing.
  void exempt(const s4u::Link& link) { exempt_.insert(&link); }
  // Before a transfer crosses it.
  void add(s4u::Link& link);
  // The plugin reads a link's load only when one of its own transfers starts or ends, but those of others change it
  // too.
  static void read(const s4u::Link& link);

  // Nothing if it has no figures.
  static std::optional<double> of_host(const s4u::Host& host);
  Energy total(const std::set<const s4u::Host*>& hosts_with_ranks);

 private:
  void prepare(s4u::Link& link) const;

  EngineSetup::Watts link_watts_;
  std::set<const s4u::Link*> exempt_;
  std::set<const s4u::Link*> used_;
};

}  // namespace mpiemu::network
