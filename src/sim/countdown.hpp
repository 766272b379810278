#pragma once

#include "engine/event_queue.hpp"
#include "services/client.hpp"

namespace mpiemu::sim {

// Wakes a processor when it has been fired so many times.
struct Countdown final : engine::Event {
  Countdown(transport::Processor& waiting, int events) : processor(&waiting), left(events) {}
  void fire() override {
    if (--left == 0) processor->wake();
  }

  transport::Processor* processor;
  int left;
};

}  // namespace mpiemu::sim
