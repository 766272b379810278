// Minimal routing: at most one local link to the router that holds a cable to the other group, that cable, and at most
// one more local link. Among several cables between two groups, the destination's number chooses.

#include <fmt/core.h>

#include "network/topologies/node_cables.hpp"

namespace mpiemu::network {
namespace {

class Dragonfly final : public Topology {
 public:
  Dragonfly(const platform::Dragonfly& shape, const platform::Platform& platform, Links& links)
      : cables_(platform, links), shape_(shape) {
    const Count groups = shape.groups;
    const Count routers = std::min(groups * shape.routers_per_group, Links::most);
    first_local_ =
        links.add(routers * shape.routers_per_group, platform.network.switch_bandwidth, platform.network.latency);
    first_global_ = links.add(std::min(groups * groups, Links::most) * shape.links_between_groups,
                              shape.global_bandwidth, shape.global_latency);
  }

  void extend(Route& route, int from, int to) override {
    Router at = router_of(from);
    const Router goal = router_of(to);
    route.links.push_back(NodeCables::up(from));
    if (at.group != goal.group) {
      const int cable = to % shape_.links_between_groups;
      cross_group(route, at, gateway(at.group, goal.group, cable));
      route.links.push_back(first_global_ + (at.group * shape_.groups + goal.group) * shape_.links_between_groups +
                            cable);
      at = gateway(goal.group, at.group, cable);
    }
    cross_group(route, at, goal);
    route.links.push_back(NodeCables::down(to));
  }

  std::string link_name(LinkId link) const override {
    if (cables_.has(link)) return cables_.name(link);
    if (link < first_global_) {
      const int routers = shape_.routers_per_group;
      const int local = link - first_local_;
      return fmt::format("group {} router {} to {}", local / routers / routers, local / routers % routers,
                         local % routers);
    }
    const int pair = (link - first_global_) / shape_.links_between_groups;
    return fmt::format("group {} to {} cable {}", pair / shape_.groups, pair % shape_.groups,
                       (link - first_global_) % shape_.links_between_groups);
  }

 private:
  struct Router {
    int group;
    int index;
  };

  Router router_of(int node) const {
    const int router = node / shape_.nodes_per_router;
    return {router / shape_.routers_per_group, router % shape_.routers_per_group};
  }

  // A group's global cables are dealt to its routers in turn.
  Router gateway(int group, int other_group, int cable) const {
    const int neighbour = other_group < group ? other_group : other_group - 1;
    return {group, (neighbour * shape_.links_between_groups + cable) % shape_.routers_per_group};
  }

  void cross_group(Route& route, Router from, Router to) const {
    if (from.index == to.index) return;
    const int routers = shape_.routers_per_group;
    route.links.push_back(first_local_ + (from.group * routers + from.index) * routers + to.index);
  }

  NodeCables cables_;
  platform::Dragonfly shape_;
  LinkId first_local_;
  LinkId first_global_;
};

}  // namespace

std::unique_ptr<Topology> make_topology(const platform::Dragonfly& shape, const platform::Platform& platform,
                                        Links& links) {
  return std::make_unique<Dragonfly>(shape, platform, links);
}

}  // namespace mpiemu::network
