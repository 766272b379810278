#include "network/simgrid/linked/meter.hpp"

#include <simgrid/plugins/energy.h>

namespace mpiemu::network {
namespace {

std::string range_of(const EngineSetup::Watts& watts) {
  return std::to_string(watts.idle) + ':' + std::to_string(watts.busy);
}

bool is_metered(const s4u::Link& link) { return link.get_sharing_policy() != s4u::Link::SharingPolicy::WIFI; }

}  // namespace

EnergyMeter::EnergyMeter(const EngineSetup& setup) : link_watts_(setup.link) {
  // Listeners are called in turn, and the plugin's reads this.
  if (setup.host.idle >= 0) {
    s4u::Host::on_creation_cb([range = range_of(setup.host)](s4u::Host& host) {
      std::string ranges = range;
      for (unsigned long state = 1; state < host.get_pstate_count(); ++state) ranges += ',' + range;
      host.set_property("wattage_per_state", ranges);
    });
  }
  sg_host_energy_plugin_init();
  sg_link_energy_plugin_init();
}

void EnergyMeter::prepare(s4u::Link& link) const {
  const bool is_loopback = link.get_name().find("loopback") != std::string::npos;
  if (link_watts_.idle >= 0 && !is_loopback && !exempt_.contains(&link))
    link.set_property("wattage_range", range_of(link_watts_));
}

void EnergyMeter::add(s4u::Link& link) {
  if (used_.insert(&link).second) prepare(link);
}

void EnergyMeter::read(const s4u::Link& link) {
  if (is_metered(link)) sg_link_get_consumed_energy(&link);
}

std::optional<double> EnergyMeter::of_host(const s4u::Host& host) {
  if (host.get_property("wattage_per_state") == nullptr) return std::nullopt;
  return sg_host_get_consumed_energy(&host);
}

Energy EnergyMeter::total(const std::set<const s4u::Host*>& hosts_with_ranks) {
  const s4u::Engine& engine = *s4u::Engine::get_instance();
  Energy energy;
  for (const s4u::Host* host : engine.get_all_hosts()) {
    const bool has_ranks = hosts_with_ranks.contains(host);
    const std::optional<double> joules = of_host(*host);
    (has_ranks ? energy.hosts : energy.unused) += joules.value_or(0);
    if (has_ranks && !joules) ++energy.hosts_without_figures;
  }
  for (s4u::Link* link : engine.get_all_links()) {
    if (!is_metered(*link)) continue;
    prepare(*link);
    (used_.contains(link) ? energy.links : energy.unused) += sg_link_get_consumed_energy(link);
  }
  return energy;
}

}  // namespace mpiemu::network
