#pragma once

#include <array>

#include "network/node/node_links.hpp"

namespace mpiemu::network {

// What every node is made of. It holds sockets, which hold NUMA domains, which hold slices of L3, which hold cores;
// and beside the sockets its GPUs, adapters and switches. Wires join the node's own children to each other.
class NodeTree {
 public:
  // Parts are numbered in this order, so the node's children have the numbers of platform::Gpus::vertices.
  enum class Kind : std::uint8_t { socket, gpu, adapter, device_switch, domain, l3, core, node };

  struct Part {
    Kind kind;
    int parent;
    // What limits the data that starts and that ends here: a core's source_bandwidth, a domain's memory, a socket's
    // message_bandwidth, an adapter's port, and all of the node's adapters together.
    NodeLink out;
    NodeLink in;
  };

  // Copies between cores cross the sockets' own links. What a GPU or an adapter moves follows gpu.links.
  enum class Fabric : std::uint8_t { memory, devices };

  // One direction of a connection.
  struct Wire {
    Fabric fabric;
    int from;
    int to;
    Rate bandwidth;
    Time latency;
    NodeLink link;
  };

  NodeTree(const platform::Platform& platform, NodeLinks& links);

  int count(Kind kind) const { return ranges_[static_cast<std::size_t>(kind)].count; }
  int part(Kind kind, int nth = 0) const { return ranges_[static_cast<std::size_t>(kind)].first + nth; }
  const Part& operator[](int part) const { return parts_[part]; }
  const std::vector<Wire>& wires() const { return wires_; }
  // The parts below this number are the node's children.
  int children() const { return part(Kind::domain); }

 private:
  struct Range {
    int first = 0;
    int count = 0;
  };

  void add_parts(const platform::Platform& platform);
  void link_sockets(const platform::Node& node, NodeLinks& links);
  void link_devices(const platform::Gpus& gpus, NodeLinks& links);
  // Gives each part of a kind the next two links, for what leaves and what enters it.
  void attach_pairs(Kind kind, NodeLink first);

  std::array<Range, static_cast<std::size_t>(Kind::node) + 1> ranges_;
  std::vector<Part> parts_;
  std::vector<Wire> wires_;
};

}  // namespace mpiemu::network
