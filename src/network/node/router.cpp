#include "network/node/router.hpp"

#include "base/error.hpp"

namespace mpiemu::network {

NodeRouter::NodeRouter(const platform::Platform& platform, Links& links)
    : links_(platform, links), tree_(platform, links_), has_divided_sockets_(platform.node.numa_domains > 1) {
  for (int socket = 0; socket < tree_.count(Kind::socket); ++socket)
    memory_ways_.push_back(find_ways(tree_, NodeTree::Fabric::memory, tree_.part(Kind::socket, socket)));
  if (platform.gpus) find_device_ways(platform);
}

void NodeRouter::find_device_ways(const platform::Platform& platform) {
  const int first_adapter = tree_.part(Kind::adapter);
  const int adapters = tree_.count(Kind::adapter);
  for (int from = 0; from < first_adapter + adapters; ++from)
    device_ways_.push_back(find_ways(tree_, NodeTree::Fabric::devices, from));

  const std::vector<std::string>& names = platform.gpus->vertices;
  for (int from = 0; from < first_adapter; ++from) {
    const std::vector<Way>& ways = device_ways_[from];
    for (int to = 0; to < first_adapter + adapters; ++to) {
      if (!ways[to].exists())
        throw Error("{}: gpu.links has no way from {} to {}", platform.name, names[from], names[to]);
    }
    std::vector<int>& nearest = nearest_adapters_.emplace_back();
    for (int first = 0; first < adapters; ++first) {
      int best = first_adapter + first;
      for (int step = 1; step < adapters; ++step) {
        if (const int next = first_adapter + (first + step) % adapters; ways[next].cost < ways[best].cost) best = next;
      }
      nearest.push_back(best);
    }
  }
}

// Equally near ones are dealt out by GPU, or by core.
int NodeRouter::nearest_adapter(const platform::Location& at) const {
  return nearest_adapters_[child_at(at)][(at.device < 0 ? at.core : at.device) % tree_.count(Kind::adapter)];
}

void NodeRouter::extend_to_adapter(Route& route, const platform::Location& from) const {
  const int adapter = nearest_adapter(from);
  device_ways_[child_at(from)][adapter].extend(route, from.node);
  tree_[adapter].out.extend(route, from.node);
}

void NodeRouter::extend_from_adapter(Route& route, const platform::Location& to) const {
  const int adapter = nearest_adapter(to);
  tree_[adapter].in.extend(route, to.node);
  device_ways_[adapter][child_at(to)].extend(route, to.node);
}

}  // namespace mpiemu::network
