// D-mod-k routing: climb to the lowest subtree that holds both nodes, and leave each subtree by the cable whose number
// is the destination's modulo the subtree's cables. A full tree then carries any shift permutation without contention.

#include <fmt/core.h>

#include "network/topologies/node_cables.hpp"

namespace mpiemu::network {
namespace {

class FatTree final : public Topology {
 public:
  FatTree(const platform::FatTree& shape, const platform::Platform& platform, Links& links) : cables_(platform, links) {
    const Count all_nodes = *platform.nodes;
    Count nodes = 1;
    Count cables = 1;
    for (const platform::FatTree::Level& level : shape.levels) {
      nodes *= level.down;
      if (nodes >= all_nodes) break;
      cables *= level.up;
      const Count subtrees = (all_nodes + nodes - 1) / nodes;
      const LinkId first = links.add(2 * subtrees * std::min(cables, Links::most), platform.network.switch_bandwidth,
                                     platform.network.latency);
      levels_.push_back({static_cast<int>(nodes), static_cast<int>(cables), first});
    }
  }

  void extend(Route& route, int from, int to) override {
    route.links.push_back(NodeCables::up(from));
    auto level = levels_.begin();
    for (; level != levels_.end() && from / level->nodes != to / level->nodes; ++level) {
      route.links.push_back(level->up(from, to));
    }
    while (level != levels_.begin()) route.links.push_back((--level)->down(to));
    route.links.push_back(NodeCables::down(to));
  }

  std::string link_name(LinkId link) const override {
    if (cables_.has(link)) return cables_.name(link);
    std::size_t height = levels_.size();
    while (levels_[height - 1].first > link) --height;
    const Level& level = levels_[height - 1];
    const int cable = (link - level.first) / 2;
    return fmt::format("level {} subtree {} cable {} {}", height, cable / level.cables, cable % level.cables,
                       link % 2 == 0 ? "up" : "down");
  }

 private:
  // The subtrees of one height.
  struct Level {
    int nodes;   // in each
    int cables;  // from each to the level above
    LinkId first;

    LinkId up(int from, int to) const { return first + 2 * (from / nodes * cables + to % cables); }
    LinkId down(int to) const { return up(to, to) + 1; }
  };

  NodeCables cables_;
  std::vector<Level> levels_;
};

}  // namespace

std::unique_ptr<Topology> make_topology(const platform::FatTree& shape, const platform::Platform& platform,
                                        Links& links) {
  return std::make_unique<FatTree>(shape, platform, links);
}

}  // namespace mpiemu::network
