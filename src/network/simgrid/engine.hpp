#pragma once

#include "engine/event_queue.hpp"
#include "network/network.hpp"
#include "network/simgrid/helper.hpp"
#include "network/simgrid/protocol.hpp"

namespace mpiemu::network {

// SimGrid's engine, kept in step with the event queue. While anything is under way there, it is given the orders of
// each instant at that instant's end, and may then go on until the queue's next event. Whatever it does may throw
// Error.
class SimGridEngine final : engine::Event {
 public:
  class Listener {
   public:
    virtual void ended(Time latency_left) = 0;

   protected:
    ~Listener() = default;
  };

  SimGridEngine(engine::EventQueue& events, const SimGridInput& input, const EngineSetup& setup,
                std::map<std::string, std::string> settings);

  // These return their numbers.
  int name_host(const std::string& name, bool has_ranks);
  int name_link(const std::string& name, bool is_cable);
  void set_link(int link, Rate bandwidth, Time latency) { order(Order::set_link, link, bandwidth, latency); }
  // Between two hosts of a zone without routes.
  void add_route(int from, int to, const std::vector<int>& links) { order(Order::add_route, from, to, links); }

  void transfer(int from, int to, Bytes bytes, Rate limit, Listener& listener) {
    order(Order::transfer, TransferOrder{open(listener), from, to, bytes, limit});
  }
  void execute(int host, double flops, Listener& listener) { order(Order::execute, open(listener), host, flops); }
  void occupy(int host, int more) { order(Order::occupy, host, more); }
  double ask(int host, HostQuestion question, int state);
  Energy finish(Time end);

 private:
  template <typename... Values>
  void order(Order kind, const Values&... values) {
    skip_to(events_.now());
    helper_.channel().put(kind, values...);
  }
  template <typename... Values>
  void await(Values&... values);
  void skip_to(Time time);
  int open(Listener& listener);
  void fire() override;

  engine::EventQueue& events_;
  Helper helper_;
  Time clock_{};  // SimGrid's, once it has obeyed the orders so far
  int hosts_ = 0;
  int links_ = 0;
  std::vector<Listener*> listeners_;  // by id
  std::vector<int> free_ids_;
  std::vector<Ended> ended_;  // at `clock_`
  bool is_due_ = false;
};

}  // namespace mpiemu::network
