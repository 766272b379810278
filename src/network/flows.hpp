#pragma once

#include <boost/intrusive/list.hpp>
#include <deque>
#include <unordered_map>

#include "engine/event_queue.hpp"
#include "network/links.hpp"
#include "network/max_min.hpp"
#include "network/transit.hpp"

namespace mpiemu::network {

// Bulk transfers as fluids that share links max-min fairly.
//
// A flow starts at once with the bandwidth that its links have to spare, and ends exactly when its last byte has left.
// Only sharing the bandwidth out anew is dear, so only that may wait for more starts and ends to gather.
//
// If small messages are flows too, the oldest takes what is fairly theirs first. With equal shares, a queue of them
// would all arrive at its end, and their receiver could not begin on any.
class Flows final : private engine::Event {
 public:
  Flows(engine::EventQueue& events, Links& links, bool exact) : events_(events), links_(links), exact_(exact) {}

  // The transit has bytes, and a limited rate somewhere.
  void add(const Transit& transit);

  // Lets a small message, which alone would hold a loaded link for `duration` from `begin`, through the link's flows.
  // Returns how much longer it takes for them, and charges them for the bandwidth that it took.
  Time let_through(const Link& link, Time begin, Time duration);

 private:
  struct FlowGroup;

  struct Traversal : boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>> {
    FlowGroup* group;
    LinkId link;
    int load;        // an index of `loads_`
    double weight;   // bytes on this link for each wire byte
    Time lost_seen;  // of Load::lost, how much the group has counted
  };

  // Amounts are wire bytes, and rates wire bytes per second.
  struct Flow final : engine::Event {
    explicit Flow(Flows& all) : owner(all) {}
    void fire() override { owner.wake(*this); }

    Flows& owner;
    FlowGroup* group = nullptr;
    double remaining = 0;
    double rate = 0;
    Time started{};
    Time settled{};            // when `remaining` was true
    Time stalled_seen{};       // of FlowGroup::stalled, how much the flow has paid for
    Time alarm = Time::max();  // the queue cannot cancel, so it ignores being woken at other times
    bool running = false;
    double size = 0;
    int segments = 1;  // its life counts as that of them all
    Count number = 0;  // in the order of sending
    Time latency{};
    engine::Event* sent = nullptr;
    engine::Event* arrived = nullptr;
  };

  // Flows with the same links and limit, as when the ranks of one node send to those of another. Their fair rates are
  // equal, so they are shared out as one.
  struct FlowGroup {
    std::vector<Traversal> traversals;  // of its shared links; in their loads while any of its flows runs
    double limit = 0;                   // a flow's rate when alone
    std::vector<Flow*> running;
    bool keeps_order = false;  // its flows are small messages
    int members = 0;           // with those yet to start
    std::size_t key = 0;
    Time stalled{};   // by small messages, so far
    Count round = 0;  // of sharing, the last that it took part in
  };

  // The flows on one link.
  struct Load {
    boost::intrusive::list<Traversal> traversals;
    int flows = 0;
    double capacity = 0;
    double used = 0;
    double demand = 0;  // if every flow ran at its limit
    Time lost{};        // how long small messages have stalled the flows
    Time credit{};      // how much of that the link's spare bandwidth can still make good
    Count round = 0;
    int index = 0;  // in that round's MaxMinProblem
    bool unsettled = false;

    bool contended() const { return demand > capacity * (1 + 1e-9); }
  };

  // How long the flows of a round are expected to last, from start to end.
  struct Lifetimes {
    std::size_t flows = 0;
    Time shortest = Time::max();
    double ends_per_picosecond = 0;

    void add(Time life) {
      ++flows;
      shortest = std::min(shortest, life);
      ends_per_picosecond += 1 / static_cast<double>(life.count());
    }
  };

  Load& load_of(const Traversal& traversal) { return loads_[traversal.load]; }
  FlowGroup& group_for(const Transit& transit);
  Time occupy_links(FlowGroup& group);
  void wake(Flow& flow);
  void start(Flow& flow);
  void finish(Flow& flow);
  void adapt_capacity(const Traversal& traversal);
  void count_stalls(FlowGroup& group);
  void settle(Flow& flow);
  void use(const FlowGroup& group, double more);
  void set_rate(Flow& flow, double rate);
  void set_alarm(Flow& flow, Time time);
  void unsettle(LinkId link, Time flow_duration);
  void fire() override;
  void gather_component(FlowGroup& first);
  void share_in_component(Lifetimes& lifetimes);
  void serve_in_order();
  double spare_for(const FlowGroup& group);

  engine::EventQueue& events_;
  Links& links_;
  bool exact_;

  std::deque<Flow> flows_;
  std::vector<Flow*> spare_flows_;
  std::deque<FlowGroup> groups_;
  std::vector<FlowGroup*> spare_groups_;
  std::unordered_map<std::size_t, FlowGroup*> groups_by_key_;
  std::vector<Load> loads_;
  std::vector<int> spare_loads_;

  std::vector<LinkId> unsettled_;  // links whose flows may not have their fair rates
  Time next_round_ = Time::max();
  Time last_round_{};
  Time grid_{};         // the time between two rounds, which a short flow may cut
  Time least_pause_{};  // down to this
  Count round_ = 0;
  std::vector<FlowGroup*> component_;
  MaxMinProblem problem_;
  Count flows_added_ = 0;
  std::vector<Flow*> in_order_;  // the component's small messages
};

}  // namespace mpiemu::network
