#pragma once

#include "network/topology.hpp"

namespace mpiemu::network {

// An interconnect of ours as SimGrid's own zones, which find their routes independently.
struct Zones {
  std::string xml;
  std::string obstacle;  // why there are none, as in "a mesh"

  static Zones of(const platform::Platform& platform);
};

// Its links have the names that SimGrid gives them.
std::unique_ptr<Topology> make_topology(const Zones& zones, const platform::Platform& platform, Links& links);

// A whole file around these.
std::string platform_xml(const std::string& zones);

}  // namespace mpiemu::network
