#include "network/node_links.hpp"

#include <fmt/core.h>

namespace mpiemu::network {

NodeLinks::NodeLinks(const platform::Platform& platform, Links& links) : platform_(platform) {
  const platform::Node& node = platform.node;
  const Count sockets = node.sockets;
  cores_ = add(links, sockets * node.cores_per_socket, node.source_bandwidth);
  memories_ = add(links, 2 * sockets, node.memory_bandwidth);
  socket_pairs_ = add(links, sockets * sockets, node.inter_socket_bandwidth);
  adapters_ = add(links, 2, platform.network.adapter_bandwidth);
}

NodeLinks::Kind NodeLinks::add(Links& links, Count per_node, Rate bandwidth) const {
  if (!bandwidth.limited()) return {.first = links.size()};
  return {links.add(per_node * *platform_.nodes, bandwidth), static_cast<int>(per_node)};
}

std::string NodeLinks::link_name(LinkId link) const {
  const auto node = [&](const Kind& kind) { return platform_.node_name((link - kind.first) / kind.per_node); };
  const auto index = [&](const Kind& kind) { return (link - kind.first) % kind.per_node; };
  if (link < memories_.first) return fmt::format("{} core {} reads", node(cores_), index(cores_));
  if (link < socket_pairs_.first) {
    return fmt::format("{} socket {} memory {}", node(memories_), index(memories_) / 2,
                       index(memories_) % 2 == 0 ? "reads" : "writes");
  }
  if (link < adapters_.first) {
    const int sockets = platform_.node.sockets;
    const int pair = index(socket_pairs_);
    return fmt::format("{} socket {} to {}", node(socket_pairs_), pair / sockets, pair % sockets);
  }
  return fmt::format("{} adapter {}", node(adapters_), index(adapters_) == 0 ? "out" : "in");
}

}  // namespace mpiemu::network
