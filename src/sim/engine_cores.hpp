#pragma once

#include "engine/routine.hpp"
#include "services/cluster.hpp"
#include "sim/countdown.hpp"

namespace mpiemu::sim {

// The ranks' compute as work for SimGrid's hosts, whose speed may change meanwhile and whose load costs energy.
class EngineCores {
 public:
  // Ranks that poll are at work from now on.
  EngineCores(network::Cores& cores, const platform::Machine& machine);

  // For what takes `duration` at the host's first speed. The processor must have caught up.
  engine::Routine execute(transport::Processor& processor, int rank, Time duration, int threads = 1);
  // Cores that wait for memory are at work too.
  engine::Routine stall(transport::Processor& processor, int rank, int threads, const Countdown& streams);
  // For a rank that sleeps or has ended, and one that wakes.
  void set_awake(int rank, bool is_awake) {
    if (ranks_poll_) occupy(rank, is_awake ? 1 : -1);
  }
  double ask(int rank, HostQuestion question, int state) { return cores_->ask(node_of(rank), question, state); }

 private:
  int node_of(int rank) const { return machine_->ranks[rank].node; }
  void occupy(int rank, int more) { cores_->occupy(node_of(rank), more); }

  network::Cores* cores_;
  const platform::Machine* machine_;
  bool ranks_poll_;
  std::vector<double> sharers_;  // by rank, where SimGrid divides a host's cores itself
};

}  // namespace mpiemu::sim
