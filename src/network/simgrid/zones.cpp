#include "network/simgrid/zones.hpp"

#include <fmt/format.h>

#include <numeric>

#include "network/simgrid/routes.hpp"

namespace mpiemu::network {
namespace {

// SimGrid takes some 10 us and 1 KiB for each link, and makes all of them.
constexpr Count most_links = 1 << 17;

Count ports_of(const platform::Platform& platform) { return Count{*platform.nodes} * platform.network.adapters; }

Zones none_for(std::string obstacle) { return {.obstacle = std::move(obstacle)}; }
Zones too_large() { return none_for(fmt::format("more than {} links", most_links)); }

Zones cluster(const platform::Interconnect& network, Count hosts, const std::string& shape) {
  return {
      fmt::format("<cluster id='net' prefix='port' suffix='' radical='0-{}' speed='1f' router_id='centre' bw='{}Bps' "
                  "lat='{}s' {}/>",
                  hosts - 1, network.bandwidth.bytes_per_second, to_seconds(network.latency), shape)};
}

// The parts of a zone that lists its cables.
struct Wiring {
  std::string vertices;
  std::string links;
  std::string routes;

  void add_host(std::string_view name) { vertices += fmt::format("<host id='{}' speed='1f'/>", name); }
  void add_router(std::string_view name) { vertices += fmt::format("<router id='{}'/>", name); }
  // Returns what a route from the first to the second names.
  std::string add_link(std::string_view from, std::string_view to, Rate bandwidth, Time latency) {
    links += fmt::format("<link id='{} to {}' bandwidth='{}Bps' latency='{}s' sharing_policy='SPLITDUPLEX'/>", from, to,
                         bandwidth.bytes_per_second, to_seconds(latency));
    return fmt::format("<link_ctn id='{} to {}' direction='UP'/>", from, to);
  }
  void join(std::string_view from, std::string_view to, Rate bandwidth, Time latency) {
    routes += fmt::format("<route src='{}' dst='{}'>{}</route>", from, to, add_link(from, to, bandwidth, latency));
  }
  std::string zone(std::string_view name, std::string_view routing) const {
    return fmt::format("<zone id='{}' routing='{}'>{}{}{}</zone>", name, routing, vertices, links, routes);
  }
};

Zones zones_of(const platform::Crossbar& /*shape*/, const platform::Platform& platform) {
  return cluster(platform.network, ports_of(platform), "");
}

Zones zones_of(const platform::FatTree& shape, const platform::Platform& platform) {
  std::vector<Count> down, up{1};
  Count ports = 1;
  for (auto level = shape.levels.begin(); ports < ports_of(platform); ++level) {
    if (!down.empty()) up.push_back(std::prev(level)->up);
    down.push_back(std::min<Count>(level->down, (ports_of(platform) + ports - 1) / ports));
    ports *= down.back();
  }
  if (down.empty()) return cluster(platform.network, 1, "");
  double links = 0;
  for (std::size_t level = 0, cables = ports; level < down.size() && links <= most_links; cables /= down[level++])
    links += 2 * static_cast<double>(cables *= up[level]);
  if (links > most_links) return too_large();
  return cluster(platform.network, ports,
                 fmt::format("topology='FAT_TREE' topo_parameters='{};{};{};{}'", down.size(), fmt::join(down, ","),
                             fmt::join(up, ","), fmt::join(std::vector(down.size(), 1), ",")));
}

Zones zones_of(const platform::Torus& shape, const platform::Platform& platform) {
  std::vector<int> rings;
  Count hosts = 1;
  for (std::size_t axis = 0; axis < shape.dimensions.size(); ++axis) {
    const int size = shape.dimensions[axis];
    if (size > 2 && !shape.wraps[axis]) return none_for("a mesh");
    if (size > 1) rings.push_back(size);
    if (2 * (hosts *= size) * std::ssize(rings) > most_links) return too_large();
  }
  return cluster(platform.network, hosts,
                 rings.empty() ? "" : fmt::format("topology='TORUS' topo_parameters='{}'", fmt::join(rings, ",")));
}

// SimGrid's own dragonfly is wired otherwise, so each group is a zone of its own.
Zones zones_of(const platform::Dragonfly& shape, const platform::Platform& platform) {
  if (shape.links_between_groups > 1) return none_for("several links between two groups");
  const platform::Interconnect& network = platform.network;
  const Count groups = shape.groups, routers = shape.routers_per_group;
  if (routers > most_links || groups * (groups + routers * routers) > most_links) return too_large();
  const auto router = [&](Count group, Count index) {
    return fmt::format("group {} router {}", group, index % routers);
  };
  const Count of_a_router = Count{shape.nodes_per_router} * network.adapters;
  Wiring all;
  for (Count group = 0, port = 0; group < groups; ++group) {
    Wiring own;
    for (; port < std::min(ports_of(platform), (group + 1) * routers * of_a_router); ++port) {
      own.add_host(fmt::format("port{}", port));
      own.join(fmt::format("port{}", port), router(group, port / of_a_router), network.bandwidth, network.latency);
    }
    for (Count index = 0; index < routers; ++index) {
      own.add_router(router(group, index));
      for (Count lower = 0; lower < index; ++lower)
        own.join(router(group, lower), router(group, index), network.switch_bandwidth, network.latency);
    }
    all.vertices += own.zone(fmt::format("group {}", group), "DijkstraCache");
    for (Count lower = 0; lower < group; ++lower) {
      const std::string from = fmt::format("group {}", lower), to = fmt::format("group {}", group);
      all.routes += fmt::format("<zoneRoute src='{}' dst='{}' gw_src='{}' gw_dst='{}'>{}</zoneRoute>", from, to,
                                router(lower, group - 1), router(group, lower),
                                all.add_link(from, to, shape.global_bandwidth, shape.global_latency));
    }
  }
  return {all.zone("net", "Full")};
}

Zones zones_of(const platform::Graph& shape, const platform::Platform& platform) {
  const auto has_cables = [](const platform::Graph::Link& link) { return link.cables > 1; };
  if (shape.links.size() >= shape.vertices.size() || platform.network.adapters > 1 ||
      std::ranges::any_of(shape.links, has_cables))
    return none_for("several ways between two nodes");
  if (2 * std::ssize(shape.links) > most_links) return too_large();
  const auto name = [&](int vertex) {
    return fmt::format("{}{}", vertex < *platform.nodes ? "port" : "switch", vertex);
  };
  Wiring all;
  for (int vertex = 0; vertex < std::ssize(shape.vertices); ++vertex)
    vertex < *platform.nodes ? all.add_host(name(vertex)) : all.add_router(name(vertex));
  for (const platform::Graph::Link& link : shape.links)
    all.join(name(link.from), name(link.to), link.bandwidth, link.latency);
  return {all.zone("net", "DijkstraCache")};
}

Zones zones_of(const platform::SimGridFile& /*file*/, const platform::Platform& /*platform*/) { return {}; }

class ZonesTopology final : public Topology {
 public:
  ZonesTopology(const Zones& zones, const platform::Platform& platform, Links& links)
      : routes_({.path = platform.name, .text = platform_xml(zones.xml)}), network_(platform.network), links_(links) {
    for (const SimGridRoutes::NamedLink& link : routes_.links())
      links.add(1, link.bandwidth, link.latency, link.shared);
  }

  void extend(Route& route, int from, int to) override {
    if (const auto* const torus = std::get_if<platform::Torus>(&network_.topology))
      return go_round(route, *torus, from, to);
    const std::size_t first = route.links.size();
    routes_.extend(route, from, to);
    if (!std::holds_alternative<platform::FatTree>(network_.topology)) return;
    // A cluster's links are all alike, and only a route tells which of them join switches.
    for (std::size_t at = first + 1; at + 1 < route.links.size(); ++at)
      links_[route.links[at]].picoseconds_per_byte = 1e12 / network_.switch_bandwidth.bytes_per_second;
  }

  std::string link_name(LinkId link) const override { return routes_.links()[link].name; }

 private:
  // SimGrid numbers a torus with the first axis varying fastest. Half way round a ring it sends nearly all traffic the
  // same way, which halves the ring's bandwidth, so there the first step is chosen for it.
  void go_round(Route& route, const platform::Torus& torus, int from, int to) {
    const std::vector<int>& sizes = torus.dimensions;
    std::vector<int> at(sizes.size()), goal(sizes.size());
    for (std::size_t axis = sizes.size(); axis-- > 0; from /= sizes[axis], to /= sizes[axis]) {
      at[axis] = from % sizes[axis];
      goal[axis] = to % sizes[axis];
    }
    const auto host = [&](const std::vector<int>& coordinates) {
      int number = 0;
      for (std::size_t axis = sizes.size(); axis-- > 0;) number = number * sizes[axis] + coordinates[axis];
      return number;
    };
    int reached = host(at);
    const auto go_to = [&](int next) {
      if (next != reached) routes_.extend(route, std::exchange(reached, next), next);
    };
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      if (sizes[axis] > 2 && 2 * std::abs(goal[axis] - at[axis]) == sizes[axis]) {
        go_to(host(at));
        at[axis] = (at[axis] + (at[axis] % 2 == 0 ? 1 : sizes[axis] - 1)) % sizes[axis];
        go_to(host(at));
      }
      at[axis] = goal[axis];
    }
    go_to(host(goal));
  }

  SimGridRoutes routes_;
  const platform::Interconnect& network_;
  Links& links_;
};

}  // namespace

Zones Zones::of(const platform::Platform& platform) {
  if (platform.simgrid_file() != nullptr) return {};
  if (platform.network.routing == platform::Routing::adaptive) return none_for("adaptive routing");
  if (!platform.noise.traffic.empty()) return none_for("other users' traffic");
  if (2 * ports_of(platform) > most_links) return too_large();
  Zones zones = std::visit([&](const auto& shape) { return zones_of(shape, platform); }, platform.network.topology);
  const bool is_limited =
      zones.xml.find("'infBps'") == std::string::npos && platform.network.switch_bandwidth.limited();
  return is_limited ? zones : none_for("links without a limit");
}

std::unique_ptr<Topology> make_topology(const Zones& zones, const platform::Platform& platform, Links& links) {
  return std::make_unique<ZonesTopology>(zones, platform, links);
}

// SimGrid 4.1 crashes on a torus or a fat tree that lies in no zone.
std::string platform_xml(const std::string& zones) {
  return "<?xml version='1.0'?><!DOCTYPE platform SYSTEM 'https://simgrid.org/simgrid.dtd'>"
         "<platform version='4.1'><zone id='all' routing='None'>" +
         zones + "</zone></platform>";
}

}  // namespace mpiemu::network
