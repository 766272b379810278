// Two hosts of 2 Gf, with a link of 1 MB/s and 1 ms between them.
#include <simgrid/forward.h>
#include <simgrid/version.h>

#include <simgrid/s4u.hpp>

namespace s4u = simgrid::s4u;

extern "C" void load_platform([[maybe_unused]] s4u::Engine& engine) {
#if SIMGRID_VERSION >= 40000
  s4u::NetZone* const zone = engine.get_netzone_root();
  const s4u::Host *a = zone->add_host("a", 2e9)->seal(), *b = zone->add_host("b", 2e9)->seal();
  zone->add_route(a, b, {zone->add_link("wire", 1e6)->set_latency(1e-3)->seal()});
#else
  s4u::NetZone* const zone = s4u::create_full_zone("all");
  const s4u::Host *a = zone->create_host("a", 2e9)->seal(), *b = zone->create_host("b", 2e9)->seal();
  const s4u::LinkInRoute wire(zone->create_link("wire", 1e6)->set_latency(1e-3)->seal());
  zone->add_route(a->get_netpoint(), b->get_netpoint(), nullptr, nullptr, {wire}, true);
#endif
  zone->seal();
}
