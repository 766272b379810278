#pragma once

#include <memory>
#include <string>

#include "network/links.hpp"
#include "platform/platform.hpp"

namespace mpiemu::network {

// The interconnect's shape. Its links are the first in Links, so it may number them from 0.
class Topology {
 public:
  virtual ~Topology() = default;

  // Appends the way between two different nodes. Throws Error if there is none.
  virtual void extend(Route& route, int from, int to) = 0;
  virtual std::string link_name(LinkId link) const = 0;
};

// One for each file of topologies/.
std::unique_ptr<Topology> make_topology(const platform::Crossbar&, const platform::Platform&, Links&);
std::unique_ptr<Topology> make_topology(const platform::FatTree&, const platform::Platform&, Links&);
std::unique_ptr<Topology> make_topology(const platform::Torus&, const platform::Platform&, Links&);
std::unique_ptr<Topology> make_topology(const platform::Dragonfly&, const platform::Platform&, Links&);
std::unique_ptr<Topology> make_topology(const platform::Graph&, const platform::Platform&, Links&);
std::unique_ptr<Topology> make_topology(const platform::SimGridFile&, const platform::Platform&, Links&);

}  // namespace mpiemu::network
