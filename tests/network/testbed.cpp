#include "tests/network/testbed.hpp"

#include <gtest/gtest.h>

namespace mpiemu::network {

platform::Platform platform_of(int nodes, Shape shape) {
  platform::Platform platform;
  platform.nodes = nodes;
  platform.network = {
      .topology = std::move(shape), .bandwidth = link_rate, .latency = link_latency, .switch_bandwidth = link_rate};
  return platform;
}

Testbed::Testbed(platform::Platform platform, Mode mode)
    : platform_(std::move(platform)), network_(make_network(events_, platform_, mode)) {}

void Testbed::at(Time time, std::function<void()> action) {
  events_.schedule(time, callbacks_.emplace_back(std::move(action)));
}

const Testbed::Outcome& Testbed::send(const Transfer& transfer, std::function<void()> on_arrival) {
  Outcome& outcome = outcomes_.emplace_back();
  Callback& sent = callbacks_.emplace_back([&] { outcome.sent = now(); });
  Callback& arrived = callbacks_.emplace_back([&, then = std::move(on_arrival)] {
    EXPECT_LT(outcome.arrived.count(), 0) << "a transfer arrived twice";
    last_arrival_ = outcome.arrived = now();
    if (then) then();
  });
  network_->send(transfer, &sent, arrived);
  EXPECT_LT(outcome.sent.count(), 0) << "an event fired inside send";
  return outcome;
}

const Testbed::Outcome& Testbed::send(int from, int to, Bytes bytes, std::function<void()> on_arrival) {
  return send({.from = {from}, .to = {to}, .bytes = bytes}, std::move(on_arrival));
}

const Testbed::Outcome& Testbed::use_memory(int core, Bytes bytes, Rate limit) {
  Outcome& outcome = outcomes_.emplace_back();
  network_->use_memory(0, core, bytes, limit,
                       callbacks_.emplace_back([&] { last_arrival_ = outcome.sent = outcome.arrived = now(); }));
  return outcome;
}

Time Testbed::run() {
  events_.run();
  int lost = 0;
  for (const Outcome& outcome : outcomes_) lost += outcome.sent < Time{} || outcome.arrived < outcome.sent ? 1 : 0;
  EXPECT_EQ(lost, 0) << "transfers never arrived";
  return last_arrival_;
}

std::vector<Hop> Testbed::hops(const platform::Location& from, const platform::Location& to) {
  return network_->route(from, to);
}

std::vector<std::string> Testbed::route(const platform::Location& from, const platform::Location& to) {
  std::vector<std::string> names;
  for (const Hop& hop : hops(from, to)) names.push_back(hop.link);
  return names;
}

}  // namespace mpiemu::network
