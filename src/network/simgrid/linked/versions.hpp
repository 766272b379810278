#pragma once

#include <simgrid/forward.h>
#include <simgrid/version.h>

#include <simgrid/s4u.hpp>

// What has changed its name between SimGrid's releases.
namespace mpiemu::network {

namespace s4u = simgrid::s4u;

inline s4u::ActorPtr start_actor(s4u::Host& host, const std::function<void()>& code) {
#if SIMGRID_VERSION >= 40000
  return host.add_actor("mpiemu", code);
#else
  return s4u::Actor::create("mpiemu", &host, code);
#endif
}

// For s4u::Host and s4u::Link.
template <typename Resource>
void when_switched(const std::function<void(const Resource&)>& listener) {
#if SIMGRID_VERSION >= 33400
  Resource::on_onoff_cb(listener);
#else
  Resource::on_state_change_cb(listener);
#endif
}

// In bytes per second.
inline double load_of(const s4u::Link& link) {
#if SIMGRID_VERSION >= 33400
  return link.get_load();
#else
  return link.get_usage();
#endif
}

inline constexpr const char* time_precision = SIMGRID_VERSION >= 33400 ? "precision/timing" : "surf/precision";

}  // namespace mpiemu::network
