#pragma once

#include "engine/event_queue.hpp"
#include "network/links.hpp"

namespace mpiemu::network {

// Up to here a message is a few packets, which a link serves in their order.
inline constexpr Bytes largest_small_message = 16 << 10;

// The two ends of a way over the interconnect.
struct Ports {
  int from = -1;
  int to = -1;

  bool exist() const { return from >= 0; }
};

// A transfer on its route.
struct Transit {
  const Route& route;
  Bytes bytes;
  Bytes wire_bytes;           // with the packets' overhead,
  LinkId interconnect_links;  // which links below this one carry
  Rate limit;
  Time start;  // when the adapters take it
  Time delay;
  engine::Event* sent;
  engine::Event& arrived;
  const double* slowdowns = nullptr;  // by other users' traffic, for each of the route's links
  int segments = 1;                   // of the transfer that it is one of
  bool is_message = true;             // and not a core's own traffic

  // The bytes for whose time it holds the link that its route has at this position.
  double load_on(LinkId link, std::size_t at) const {
    const auto own = static_cast<double>(link < interconnect_links ? wire_bytes : bytes);
    return slowdowns == nullptr ? own : own * slowdowns[at];
  }
};

}  // namespace mpiemu::network
