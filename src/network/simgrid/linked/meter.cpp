#include "network/simgrid/linked/meter.hpp"

#include <simgrid/plugins/energy.h>

#include <sstream>

#include "network/simgrid/linked/roles.hpp"

namespace mpiemu::network {

EnergyMeter::EnergyMeter(const EngineSetup& setup, const BusyLinks& busy_links)
    : link_watts_(setup.link), busy_links_(busy_links) {
  // Listeners are called in turn, and the plugin's reads this.
  if (setup.host.idle >= 0) {
    s4u::Host::on_creation_cb(
        [range = std::to_string(setup.host.idle) + ':' + std::to_string(setup.host.busy)](s4u::Host& host) {
          std::string ranges = range;
          for (unsigned long state = 1; state < host.get_pstate_count(); ++state) ranges += ',' + range;
          host.set_property("wattage_per_state", ranges);
        });
  }
  sg_host_energy_plugin_init();
  // By then a profile has changed the bandwidth, but the load is still the old one.
  s4u::Engine::on_time_advance_cb([this](double seconds) {
    for (const auto& busy : busy_links_) {
      Use& use = used_[busy.first];
      if (use.bandwidth > 0) use.full_seconds += seconds * load_of(*busy.first) / use.bandwidth;
      use.bandwidth = busy.first->get_bandwidth();
    }
  });
}

void EnergyMeter::note_bandwidths() {
  for (const auto& busy : busy_links_) used_[busy.first].bandwidth = busy.first->get_bandwidth();
}

EngineSetup::Watts EnergyMeter::watts_of(const s4u::Link& link) const {
  if (exempt_.contains(&link) || link.get_sharing_policy() == s4u::Link::SharingPolicy::WIFI) return {0, 0};
  if (link_watts_.idle >= 0 && link.get_name().find("loopback") == std::string::npos) return link_watts_;
  const char* range = link.get_property("wattage_range");
  if (range == nullptr) range = link.get_property("watt_range");
  if (range == nullptr) return {0, 0};
  EngineSetup::Watts watts;
  char colon = 0;
  if (!(std::istringstream(range) >> watts.idle >> colon >> watts.busy) || colon != ':')
    quit("link " + link.get_name() + ": wattage_range: expected IDLE:BUSY, not '" + range + "'");
  return watts;
}

std::optional<double> EnergyMeter::of_host(const s4u::Host& host) {
  if (host.get_property("wattage_per_state") == nullptr) return std::nullopt;
  return sg_host_get_consumed_energy(&host);
}

Energy EnergyMeter::total(const std::set<const s4u::Host*>& hosts_with_ranks) const {
  const s4u::Engine& engine = *s4u::Engine::get_instance();
  Energy energy;
  for (const s4u::Host* host : engine.get_all_hosts()) {
    const bool has_ranks = hosts_with_ranks.contains(host);
    const std::optional<double> joules = of_host(*host);
    (has_ranks ? energy.hosts : energy.unused) += joules.value_or(0);
    if (has_ranks && !joules) ++energy.hosts_without_figures;
  }
  for (const s4u::Link* link : engine.get_all_links()) {
    const auto [idle, busy] = watts_of(*link);
    const auto use = used_.find(link);
    (use != used_.end() ? energy.links : energy.unused) += idle * s4u::Engine::get_clock();
    if (use != used_.end()) energy.links += (busy - idle) * use->second.full_seconds;
  }
  return energy;
}

}  // namespace mpiemu::network
