// One switch that never blocks: up the sender's cable and down the receiver's.

#include "network/topologies/node_cables.hpp"

namespace mpiemu::network {
namespace {

class Crossbar final : public Topology {
 public:
  Crossbar(const platform::Platform& platform, Links& links) : cables_(platform, links) {}

  void extend(Route& route, int from, int to) override {
    route.links.push_back(NodeCables::up(from));
    route.links.push_back(NodeCables::down(to));
  }

  std::string link_name(LinkId link) const override { return cables_.name(link); }

 private:
  NodeCables cables_;
};

}  // namespace

std::unique_ptr<Topology> make_topology(const platform::Crossbar&, const platform::Platform& platform, Links& links) {
  return std::make_unique<Crossbar>(platform, links);
}

}  // namespace mpiemu::network
