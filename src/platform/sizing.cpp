#include "platform/sizing.hpp"

#include <algorithm>
#include <cmath>

#include "base/numbers.hpp"
#include "platform/graph.hpp"

namespace mpiemu::platform {
namespace {

int product(const std::vector<int>& factors) {
  Count result = 1;
  for (const int factor : factors) result = std::min<Count>(result * factor, most_nodes);
  return static_cast<int>(result);
}

std::vector<int> integers(const Field& list) {
  std::vector<int> values;
  for (const Field& item : list.items()) values.push_back(item.integer());
  return values;
}

FatTree fat_tree(const Field& network, int ports) {
  FatTree tree;
  if (network["levels"]) {
    const std::vector<Field> levels = network["levels"].items();
    for (const Field& level : levels) {
      tree.levels.push_back({level["down"].integer(), &level == &levels.back() ? 0 : level["up"].integer()});
    }
    return tree;
  }
  const int radix = network["radix"].integer();
  int up = std::max(1, static_cast<int>(radix / (1 + network["oversubscription"].number())));
  for (; ports > radix; up = radix / 2) {
    tree.levels.push_back({radix - up, up});
    ports = divided_up(ports, radix - up);
  }
  tree.levels.push_back({ports, 0});
  return tree;
}

std::vector<int> torus_dimensions(const Field& network, int nodes) {
  if (network["dimensions"]) return integers(network["dimensions"]);
  std::vector<int> best;
  for (const Field& item : network["shapes"].items()) {
    const std::vector<int> shape = integers(item);
    if (product(shape) >= nodes && (best.empty() || product(shape) < product(best))) best = shape;
  }
  if (!best.empty()) return best;
  // As near a cube as holds the nodes.
  best.assign(network["dimension_count"].integer(), 1);
  for (std::size_t axis = 0; product(best) < nodes; ++axis) ++best[axis % best.size()];
  return best;
}

Torus torus(const Field& network, int nodes) {
  Torus shape{torus_dimensions(network, nodes)};
  const Field wraps = network["wraps"];
  if (!wraps.is_list()) {
    shape.wraps.assign(shape.dimensions.size(), wraps.boolean());
    return shape;
  }
  for (const Field& item : wraps.items()) shape.wraps.push_back(item.boolean());
  if (shape.wraps.size() != shape.dimensions.size()) {
    throw wraps.error("expected {} values, one for each axis", shape.dimensions.size());
  }
  return shape;
}

Dragonfly dragonfly(const Field& network, int nodes) {
  const int routers = network["routers_per_group"].integer();
  const int nodes_per_router = network["nodes_per_router"].integer();
  return {network["groups"] ? network["groups"].integer() : divided_up(nodes, product({routers, nodes_per_router})),
          routers,
          nodes_per_router,
          network["links_between_groups"].integer(),
          (network["global_bandwidth"] | network["bandwidth"]).rate(),
          (network["global_latency"] | network["latency"]).time()};
}

}  // namespace

int room_in_topology(const Field& network) {
  if (network["dimensions"]) return product(integers(network["dimensions"]));
  if (network["groups"]) {
    return product(
        {network["groups"].integer(), network["routers_per_group"].integer(), network["nodes_per_router"].integer()});
  }
  if (network["levels"]) {
    std::vector<int> children;
    for (const Field& level : network["levels"].items()) children.push_back(level["down"].integer());
    return product(children) / (network["adapters"] ? network["adapters"].integer() : 1);
  }
  int largest = network["shapes"] ? 0 : most_nodes;
  for (const Field& shape : network["shapes"].items()) largest = std::max(largest, product(integers(shape)));
  return largest;
}

void shape_topology(const Field& network, Platform& platform) {
  const std::string name = network["topology"].text();
  auto& topology = platform.network.topology;
  if (name == "fat_tree") topology = fat_tree(network, *platform.nodes * platform.network.adapters);
  if (name == "torus") topology = torus(network, *platform.nodes);
  if (name == "dragonfly") topology = dragonfly(network, *platform.nodes);
  if (name == "graph") topology = read_graph(network);
}

}  // namespace mpiemu::platform
