#include "network/node/ways.hpp"

#include <algorithm>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/dijkstra_shortest_paths_no_color_map.hpp>
#include <iterator>

namespace mpiemu::network {
namespace {

constexpr Bytes typical_transfer = 1 << 20;

// Of equally quick ways, the one whose highest part is lowest wins, whatever order they are found in.
struct WayLength {
  Time time{};
  std::vector<int> parts;  // highest first

  auto operator<=>(const WayLength&) const = default;
  WayLength operator+(const WayLength& rest) const {
    if (time == Time::max()) return *this;
    WayLength sum{time + rest.time};
    std::ranges::merge(parts, rest.parts, std::back_inserter(sum.parts), std::greater{});
    return sum;
  }
};

struct WireEdge {
  WayLength length;
  NodeLink link;
};

using WireGraph = boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property, WireEdge>;

WireGraph wires_open_to(int source, const NodeTree& tree, NodeTree::Fabric fabric) {
  WireGraph graph(tree.children());
  for (const NodeTree::Wire& wire : tree.wires()) {
    const NodeTree::Kind kind = tree[wire.from].kind;
    const bool passes_on = kind == NodeTree::Kind::socket || kind == NodeTree::Kind::device_switch;
    if (wire.fabric != fabric || (wire.from != source && !passes_on)) continue;
    // The picosecond makes fewer wires cheaper where they cost nothing else.
    const Time time = wire.latency + typical_transfer / wire.bandwidth + Time{1};
    add_edge(wire.from, wire.to, {{time, {wire.to}}, wire.link}, graph);
  }
  return graph;
}

}  // namespace

std::vector<Way> find_ways(const NodeTree& tree, NodeTree::Fabric fabric, int from) {
  const WireGraph graph = wires_open_to(from, tree, fabric);
  std::vector<WayLength> lengths(tree.children());
  std::vector<WireGraph::edge_descriptor> last_wires(tree.children());
  boost::dijkstra_shortest_paths_no_color_map(
      graph, from, boost::dummy_property_map(), lengths.data(), get(&WireEdge::length, graph),
      get(boost::vertex_index, graph), std::less{}, std::plus{}, WayLength{Time::max()}, WayLength{},
      boost::make_dijkstra_visitor(boost::record_edge_predecessors(last_wires.data(), boost::on_edge_relaxed())));

  std::vector<Way> ways;
  for (int to = 0; to < tree.children(); ++to) {
    Way& way = ways.emplace_back(Way{lengths[to].time});
    for (int at = to; way.exists() && at != from; at = static_cast<int>(source(last_wires[at], graph)))
      way.links.insert(way.links.begin(), graph[last_wires[at]].link);
  }
  return ways;
}

}  // namespace mpiemu::network
