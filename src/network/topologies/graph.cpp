// Routes with the fewest links, and among those through the fewest nodes. Where several ways remain, the destination's
// number chooses digit by digit, which on a tree of switches is D-mod-k routing.

#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/dijkstra_shortest_paths_no_color_map.hpp>
#include <boost/range/iterator_range_core.hpp>

#include "base/error.hpp"
#include "network/route_cache.hpp"
#include "network/topology.hpp"

namespace mpiemu::network {
namespace {

struct Arc {
  LinkId link;
  Count cost;
};
using Arcs = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, Arc>;
using Vertex = Arcs::vertex_descriptor;

Arcs make_arcs(const platform::Graph& shape, int nodes, Links& links) {
  const auto hop = static_cast<Count>(2 * shape.vertices.size());  // outweighs all the nodes on a path
  std::vector<std::pair<Vertex, Vertex>> ends;
  std::vector<Arc> arcs;
  for (const platform::Graph::Link& cable : shape.links) {
    const LinkId forwards = links.add(2, cable.bandwidth, cable.latency);
    const Count cost = hop + (cable.from < nodes ? 1 : 0) + (cable.to < nodes ? 1 : 0);
    ends.insert(ends.end(), {{cable.from, cable.to}, {cable.to, cable.from}});
    arcs.insert(arcs.end(), {{forwards, cost}, {forwards + 1, cost}});
  }
  return {boost::edges_are_unsorted_multi_pass, ends.begin(), ends.end(), arcs.begin(), shape.vertices.size()};
}

class Graph final : public Topology {
 public:
  Graph(const platform::Graph& shape, int nodes, Links& links)
      : shape_(shape), arcs_(make_arcs(shape, nodes, links)), costs_(shape.vertices.size()) {}

  void extend(Route& route, int from, int to) override {
    if (cache_.extend(route, from, to)) return;
    cache_.add(from, to, find_route(from, to));
    cache_.extend(route, from, to);
  }

  std::string link_name(LinkId link) const override {
    const platform::Graph::Link& cable = shape_.links[link / 2];
    const bool forwards = link % 2 == 0;
    return shape_.vertices[forwards ? cable.from : cable.to] + " to " +
           shape_.vertices[forwards ? cable.to : cable.from];
  }

 private:
  Route find_route(Vertex from, Vertex to) {
    // A node with one cable is reached through its switch, so one search serves all the nodes of that switch.
    const bool one_cable = out_degree(to, arcs_) == 1;
    const auto last_arc = *out_edges(to, arcs_).first;
    const Vertex goal = one_cable ? target(last_arc, arcs_) : to;
    const std::vector<Count>& cost = costs_to(goal);
    if (cost[from] == std::numeric_limits<Count>::max()) {
      throw Error("the platform has no route from {} to {}", shape_.vertices[from], shape_.vertices[to]);
    }

    Route route;
    std::vector<Arcs::edge_descriptor> ways;
    for (Vertex at = from, digits = to; at != goal; digits /= ways.size()) {
      ways.clear();
      for (const auto arc : boost::make_iterator_range(out_edges(at, arcs_))) {
        if (cost[target(arc, arcs_)] + arcs_[arc].cost == cost[at]) ways.push_back(arc);
      }
      const auto way = ways[digits % ways.size()];
      route.links.push_back(arcs_[way].link);
      at = target(way, arcs_);
    }
    if (one_cable) route.links.push_back(arcs_[last_arc].link ^ 1);
    return route;
  }

  const std::vector<Count>& costs_to(Vertex goal) {
    std::vector<Count>& cost = costs_[goal];
    if (cost.empty()) {
      cost.resize(costs_.size());
      boost::dijkstra_shortest_paths_no_color_map(arcs_, goal,
                                                  boost::weight_map(get(&Arc::cost, arcs_)).distance_map(cost.data()));
    }
    return cost;
  }

  const platform::Graph& shape_;
  Arcs arcs_;
  std::vector<std::vector<Count>> costs_;  // from every vertex, for each goal sought so far
  RouteCache cache_;
};

}  // namespace

std::unique_ptr<Topology> make_topology(const platform::Graph& shape, const platform::Platform& platform,
                                        Links& links) {
  return std::make_unique<Graph>(shape, *platform.nodes, links);
}

}  // namespace mpiemu::network
