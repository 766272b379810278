#pragma once

#include <deque>
#include <map>
#include <span>
#include <unordered_map>

#include "network/simgrid/engine.hpp"
#include "network/simgrid/zones.hpp"
#include "network/transit.hpp"

namespace mpiemu::network {

// Takes transits and compute through SimGrid's engine.
//
// On a platform of SimGrid's own, a transfer goes from host to host. On ours, it may begin and end at any socket, core
// or GPU and cross a node's buses, so each list of links becomes the route between two spare hosts.
class EngineCarrier final : public Cores {
 public:
  struct Ground {
    engine::EventQueue& events;
    const platform::Platform& platform;
    std::span<const platform::Location> ranks;  // empty for any on all nodes
    const Zones& zones;
    Topology& topology;
    Links& links;
    LinkId interconnect_links;
  };

  explicit EngineCarrier(const Ground& ground);

  // Returns false for one that SimGrid has no links for.
  bool carry(const Transit& transit, Ports ports);

  bool has_cores() const { return is_file() || ground_.platform.power; }
  void execute(int node, Time alone, engine::Event& done) override;
  void occupy(int node, int more) override;
  double ask(int node, HostQuestion question, int state) override;

  std::optional<Energy> finish(Time end);
  std::vector<std::string> notes() const;

 private:
  // A transfer or a computation. It fires when it is to start.
  struct Activity final : engine::Event, SimGridEngine::Listener {
    void fire() override { owner->offer(*this); }
    void ended(Time latency_left) override { owner->end(*this, latency_left); }

    EngineCarrier* owner = nullptr;
    Count number = 0;
    std::pair<int, int> hosts;
    Bytes bytes = 0;
    Rate limit;
    Rate alone;
    Time latency{};                    // that SimGrid does not know of
    std::vector<LinkId> queues;        // of a small message: its shared links
    std::optional<LinkId> controller;  // of memory, at which it queues
    engine::Event* sent = nullptr;
    engine::Event* arrived = nullptr;
  };

  // The small messages at a link.
  struct Queue {
    double load = 0;  // of those under way, in the link's bandwidths
    std::map<Count, Activity*> waiting;

    bool is_full() const;
  };

  struct Controller {
    int users = 0;
    double demand = 0;
  };

  bool is_file() const { return ground_.platform.simgrid_file() != nullptr; }
  bool has_own_model() const { return !ground_.platform.engine.settings.empty(); }
  double flops_in_engine(int node) const;
  SimGridEngine& engine();
  std::string own_xml();
  Activity& new_activity(engine::Event* sent, engine::Event& arrived);
  int number_of(LinkId link);
  std::pair<int, int> hosts_for(const std::vector<LinkId>& links, Ports ports);
  void offer(Activity& activity);
  void use_queues(const Activity& activity, int more);
  void use_controller(const Activity& activity, int more);
  void end(Activity& activity, Time latency_left);

  Ground ground_;
  std::map<int, int> ranks_on_node_;
  std::optional<SimGridEngine> engine_;
  std::unordered_map<int, int> hosts_;     // SimGrid's numbers, by node
  std::unordered_map<LinkId, int> links_;  // and by link
  Count spare_links_ = 0;
  Count spare_links_used_ = 0;
  int spare_pairs_ = 0;  // of hosts
  int first_spare_host_ = 0;
  std::map<std::vector<LinkId>, std::pair<int, int>> routes_;
  std::deque<Activity> activities_;
  std::vector<Activity*> spare_activities_;
  Count activities_begun_ = 0;
  std::unordered_map<LinkId, Queue> queues_;
  std::unordered_map<LinkId, Controller> controllers_;
  std::vector<LinkId> in_engine_;  // of the route in hand
  bool has_left_out_node_links_ = false;
};

}  // namespace mpiemu::network
