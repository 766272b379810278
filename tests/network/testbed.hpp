#pragma once

#include <deque>
#include <functional>

#include "network/network.hpp"

namespace mpiemu::network {

// With these, a byte takes 100 ps on a link.
inline constexpr Rate link_rate{10e9};
inline constexpr Time link_latency = std::chrono::nanoseconds{500};

using Shape = decltype(platform::Interconnect::topology);

// All links are alike, and nothing inside a node is limited.
platform::Platform platform_of(int nodes, Shape shape = platform::Crossbar{});

// A network with its clock, driven by callbacks.
class Testbed {
 public:
  struct Outcome {
    Time sent{-1};
    Time arrived{-1};
  };

  explicit Testbed(platform::Platform platform, Mode mode = Mode::hybrid);

  void at(Time time, std::function<void()> action);
  // The outcome is filled in by run().
  const Outcome& send(const Transfer& transfer, std::function<void()> on_arrival = {});
  const Outcome& send(int from, int to, Bytes bytes, std::function<void()> on_arrival = {});
  const Outcome& use_memory(int core, Bytes bytes, Rate limit);
  // Returns the time of the last arrival.
  Time run();

  engine::EventQueue& events() { return events_; }
  Time now() const { return events_.now(); }
  std::vector<Hop> hops(const platform::Location& from, const platform::Location& to);
  std::vector<std::string> route(const platform::Location& from, const platform::Location& to);

 private:
  struct Callback final : engine::Event {
    explicit Callback(std::function<void()> what) : action(std::move(what)) {}
    void fire() override { action(); }
    std::function<void()> action;
  };

  platform::Platform platform_;
  engine::EventQueue events_;
  std::unique_ptr<Network> network_;
  std::deque<Callback> callbacks_;
  std::deque<Outcome> outcomes_;
  Time last_arrival_{};
};

}  // namespace mpiemu::network
