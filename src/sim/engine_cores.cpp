#include "sim/engine_cores.hpp"

namespace mpiemu::sim {

EngineCores::EngineCores(network::Cores& cores, const platform::Machine& machine)
    : cores_(&cores), machine_(&machine), ranks_poll_(machine.platform.power && machine.platform.power->ranks_poll) {
  if (machine.platform.simgrid_file() != nullptr) sharers_ = core_sharers(machine);
  for (int rank = 0; rank < std::ssize(machine.ranks); ++rank) set_awake(rank, true);
}

engine::Routine EngineCores::execute(transport::Processor& processor, int rank, Time duration, int threads) {
  const Time alone =
      sharers_.empty() ? duration : from_picoseconds(static_cast<double>(duration.count()) / sharers_[rank]);
  Countdown countdown(processor, threads);
  set_awake(rank, false);
  for (int thread = 0; thread < threads; ++thread) cores_->execute(node_of(rank), alone, countdown);
  while (countdown.left > 0) co_await processor.idle();
  set_awake(rank, true);
}

engine::Routine EngineCores::stall(transport::Processor& processor, int rank, int threads, const Countdown& streams) {
  if (streams.left == 0) co_return;
  const int more = threads - (ranks_poll_ ? 1 : 0);
  occupy(rank, more);
  while (streams.left > 0) co_await processor.idle();
  occupy(rank, -more);
}

}  // namespace mpiemu::sim
