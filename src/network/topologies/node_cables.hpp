#pragma once

#include "network/topology.hpp"

namespace mpiemu::network {

// The one cable between each node and its switch. These must be the first links made.
class NodeCables {
 public:
  NodeCables(const platform::Platform& platform, Links& links) : platform_(platform) {
    links.add(2 * Count{*platform.nodes}, platform.network.bandwidth, platform.network.latency);
  }

  static LinkId up(int node) { return 2 * node; }
  static LinkId down(int node) { return 2 * node + 1; }

  bool has(LinkId link) const { return link < 2 * *platform_.nodes; }
  std::string name(LinkId link) const { return platform_.node_name(link / 2) + (link % 2 == 0 ? " up" : " down"); }

 private:
  const platform::Platform& platform_;
};

}  // namespace mpiemu::network
