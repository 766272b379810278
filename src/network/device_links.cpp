#include "network/device_links.hpp"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/floyd_warshall_shortest.hpp>

#include "base/error.hpp"

namespace mpiemu::network {

DeviceLinks::DeviceLinks(const platform::Platform& platform, Links& links)
    : platform_(platform), gpus_(*platform.gpus), sockets_(platform.node.sockets), first_(links.size()) {
  for (const platform::Gpus::Link& link : gpus_.links)
    links.add(2 * Count{*platform.nodes}, link.bandwidth, link.latency);
  links.add(2 * Count{*platform.nodes} * gpus_.adapters, gpus_.adapter_bandwidth);
  find_ways();
  for (int from = 0; from < first_adapter(); ++from) {
    for (int to = 0; to < first_adapter() + gpus_.adapters; ++to) {
      if (from != to && ways_[from][to].links.empty())
        throw Error("{}: gpu.links has no way from {} to {}", platform.name, gpus_.vertices[from], gpus_.vertices[to]);
    }
  }
}

void DeviceLinks::find_ways() {
  const int size = static_cast<int>(gpus_.vertices.size());
  ways_.assign(size, std::vector<Way>(size));
  for (int index = 0; const platform::Gpus::Link& link : gpus_.links) {
    const double cost = to_seconds(link.latency + (Bytes{1} << 20) / link.bandwidth) + 1e-12;
    for (const auto& [from, to] : {std::pair(link.from, link.to), {link.to, link.from}}) {
      if (cost < ways_[from][to].cost) ways_[from][to] = {.cost = cost, .from = from, .to = to, .links = {index}};
      ++index;
    }
  }

  const auto is_better = [](const Way& a, const Way& b) { return std::tie(a.cost, a.via) < std::tie(b.cost, b.via); };
  const auto join = [&](const Way& first, const Way& rest) {
    if (!passes_on(first.to) || first.from == rest.to) return Way{};
    Way whole{.cost = first.cost + rest.cost, .from = first.from, .to = rest.to, .via = first.to, .links = first.links};
    whole.links.insert(whole.links.end(), rest.links.begin(), rest.links.end());
    return whole;
  };
  // The links are in the matrix already, so the graph has only to list the vertices.
  const boost::adjacency_list<> vertices(size);
  boost::floyd_warshall_initialized_all_pairs_shortest_paths(vertices, ways_, is_better, join, Way{}, Way{.cost = 0});
}

// Equally near ones are dealt out by GPU, or by core.
int DeviceLinks::nearest_adapter(const platform::Location& at) const {
  const Way* const ways = &ways_[vertex_of(at)][first_adapter()];
  int best = (at.device < 0 ? at.core : at.device) % gpus_.adapters;
  for (int step = 1, first = best; step < gpus_.adapters; ++step) {
    if (const int next = (first + step) % gpus_.adapters; ways[next].cost < ways[best].cost) best = next;
  }
  return best;
}

void DeviceLinks::extend(Route& route, int node, int from, int to) const {
  for (const int index : ways_[from][to].links) route.links.push_back(link_of(node, index));
}

void DeviceLinks::extend_out_of(Route& route, const platform::Location& from) const {
  const int adapter = nearest_adapter(from);
  extend(route, from.node, vertex_of(from), first_adapter() + adapter);
  route.links.push_back(link_of(from.node, port_of(adapter)));
}

void DeviceLinks::extend_into(Route& route, const platform::Location& to) const {
  const int adapter = nearest_adapter(to);
  route.links.push_back(link_of(to.node, port_of(adapter) + 1));
  extend(route, to.node, first_adapter() + adapter, vertex_of(to));
}

std::string DeviceLinks::link_name(LinkId link) const {
  const std::string node = platform_.node_name((link - first_) % *platform_.nodes);
  const int index = (link - first_) / *platform_.nodes;
  const bool is_back = index % 2 == 1;
  if (index >= port_of(0))
    return fmt::format("{} adapter{} {}", node, (index - port_of(0)) / 2, is_back ? "in" : "out");
  const platform::Gpus::Link& wire = gpus_.links[index / 2];
  return fmt::format("{} {} to {}", node, gpus_.vertices[is_back ? wire.to : wire.from],
                     gpus_.vertices[is_back ? wire.from : wire.to]);
}

}  // namespace mpiemu::network
