#include "services/cluster.hpp"

namespace mpiemu::services {
namespace {

using namespace std::chrono_literals;

// No launcher kills a job at once, and programs rely on that: rank 0 prints the complaint while the others abort.
constexpr Time time_to_abort = 200us;

}  // namespace

Cluster::Cluster(platform::Machine sized, host::Host& ranks_host, const Options& options)
    : host(ranks_host),
      machine(std::move(sized)),
      selector(options.selector.empty() ? platform().selector : options.selector),
      no_eager(options.no_eager),
      observers(machine),
      network(network::make_network(events, machine, options.network)),
      transport(events, *network, machine, options.environment, host),
      selection({selector, platform().algorithms_with(options.algorithms), options.environment, size(),
                 platform().collective_hardware.has_value()}),
      nccl_variables(platform().gpus ? options.environment : Environment{}),
      communicators(machine, selection, observers),
      folds_memory_(options.folds_memory) {}

Time Cluster::hardware_time(Collective collective, Bytes bytes) {
  if (!hardware_) hardware_.emplace(machine, *network);
  return hardware_->time_of(collective, bytes);
}

void Cluster::fail(int status, std::string message) {
  if (failure) return;
  failure = {status % 256 == 0 ? 1 : status & 0xFF, std::move(message), events.now()};
  events.schedule(events.now() + time_to_abort, *this);
}

}  // namespace mpiemu::services
