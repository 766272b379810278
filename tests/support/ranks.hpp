#pragma once

#include <gtest/gtest.h>

#include "sim/simulate.hpp"

// For tests whose ranks are functions that speak to the simulator's port.
namespace mpiemu::tests {

using namespace std::chrono_literals;
using port::Port;

inline sim::Job job_on(const std::string& platform, int ranks, std::vector<std::string> overrides = {}) {
  return {.machine = {.platform = platform, .overrides = std::move(overrides), .ranks = ranks},
          .measure_compute = false};
}

// With a rank on each node.
inline sim::Job spread_on(const std::string& platform, int ranks, std::vector<std::string> overrides = {}) {
  sim::Job job = job_on(platform, ranks, std::move(overrides));
  job.machine.ranks_per_node = 1;
  return job;
}

inline observe::Result run(const sim::Job& job, const std::function<void(Port& port, int me)>& code) {
  observe::Result result = sim::simulate(job, [&](Port& port) {
    port.post(port::Initialize{});
    code(port, port.identity().rank);
    port.ask(port::Finalize{});
  });
  EXPECT_TRUE(result.completed) << result.failure;
  return result;
}

inline port::Status finish(Port& port, port::RequestId request) {
  port.wait({&request, 1}, port::Need::all, port::WaitMode::block);
  return port.collect(request);
}

inline port::RequestId start_send(Port& port, int to, Bytes bytes) { return port.send({{.peer = to}, nullptr, bytes}); }
inline port::RequestId start_receive(Port& port, int from, Bytes bytes) {
  return port.receive({{.peer = from}, nullptr, bytes});
}
inline void send(Port& port, int to, Bytes bytes) { finish(port, port.send({{.peer = to}, nullptr, bytes, {}, true})); }
inline void receive(Port& port, int from, Bytes bytes) { finish(port, start_receive(port, from, bytes)); }

inline Count messages_by(const observe::Result& result, const std::string& protocol) {
  for (const observe::Result::Protocol& use : result.protocols) {
    if (use.name == protocol) return use.messages;
  }
  return 0;
}

}  // namespace mpiemu::tests
