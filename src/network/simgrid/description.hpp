#pragma once

#include "network/links.hpp"
#include "platform/machine.hpp"

namespace mpiemu::network {

// What a SimGrid platform holds.
struct Description {
  struct NamedLink {
    std::string name;
    Rate bandwidth;
    Time latency{};
    bool shared = true;
  };
  // A host's links to and from the centre of a star.
  struct Spoke {
    std::vector<LinkId> up;
    std::vector<LinkId> down;
    std::vector<LinkId> loopback;  // if empty, a host reaches itself by way of the centre
  };

  std::vector<platform::SimGridHost> hosts;
  std::vector<NamedLink> links;
  std::vector<Spoke> spokes;  // by host, if the platform is a star
};

}  // namespace mpiemu::network
