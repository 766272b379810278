#pragma once

#include "network/node/tree.hpp"

namespace mpiemu::network {

// How data gets from one of a node's children to another.
struct Way {
  Time cost = Time::max();  // of a mebibyte, were it passed on whole from wire to wire
  std::vector<NodeLink> links;

  bool exists() const { return cost < Time::max(); }
  void extend(Route& route, int node) const {
    for (const NodeLink& link : links) link.extend(route, node);
  }
};

// The cheapest way from one child to each, over one fabric. Only sockets and switches pass anything on.
std::vector<Way> find_ways(const NodeTree& tree, NodeTree::Fabric fabric, int from);

}  // namespace mpiemu::network
