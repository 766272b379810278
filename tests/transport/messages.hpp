#pragma once

#include <algorithm>

#include "study/explain.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/ranks.hpp"

namespace mpiemu::tests {

using testing::ElementsAre;
using Mode = study::MessageCase::Mode;

inline sim::Job with(sim::Job job, const Environment& environment) {
  job.environment = environment;
  return job;
}

inline std::string protocol_of(const sim::Job& job, Bytes bytes, Mode mode = Mode::send, int to = 1) {
  return study::explain(job, {0, to, bytes, mode, true}).choice.name;
}

// The protocols of a message of this size, and of one a byte longer.
inline std::string boundary(const sim::Job& job, Bytes bytes, Mode mode = Mode::send, int to = 1) {
  return protocol_of(job, bytes, mode, to) + " | " + protocol_of(job, bytes + 1, mode, to);
}

// In the order in which they leave: "> " goes to the receiver, and "< " back.
inline std::vector<std::string> packets_of(const sim::Job& job, Bytes bytes, Mode mode = Mode::send) {
  using Place = transport::LoggedStep::Place;
  study::Explanation explanation = study::explain(job, {0, 1, bytes, mode, true});
  std::vector<transport::LoggedStep>& steps = explanation.steps;
  steps.insert(steps.end(), explanation.beside.begin(), explanation.beside.end());
  std::ranges::stable_sort(steps, {}, &transport::LoggedStep::start);
  std::vector<std::string> packets;
  for (const transport::LoggedStep& step : steps) {
    if (step.place != Place::to_receiver && step.place != Place::to_sender) continue;
    packets.push_back(fmt::format("{} {} {}", step.place == Place::to_receiver ? '>' : '<', step.what, step.bytes));
  }
  return packets;
}

// How many sends return while their receiver sleeps outside MPI, after `warm_up` others.
inline int sends_before_blocking(const sim::Job& job, Bytes bytes, int warm_up) {
  constexpr int sends = 200;
  int returned = 0;
  run(job, [&](Port& port, int me) {
    for (int i = 0; i < warm_up; ++i) me == 0 ? send(port, 1, bytes) : receive(port, 0, bytes);
    port.sleep(me == 0 ? 1ms : 1s);
    for (int i = 0; i < sends; ++i) {
      me == 0 ? send(port, 1, bytes) : receive(port, 0, bytes);
      if (me == 0 && port.now() < 1s) ++returned;
    }
  });
  return returned;
}

}  // namespace mpiemu::tests
