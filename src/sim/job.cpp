#include "sim/job.hpp"

#include "base/parameter_files.hpp"
#include "base/plugins.hpp"
#include "transport/chosen_transports.hpp"

namespace mpiemu::sim {

platform::Machine machine_for(const Job& job) {
  for (const std::string& plugin : job.plugins) load_plugin(plugin);
  platform::Machine machine = platform::make_machine(job.machine, network::read_simgrid_hosts);
  transport::choose_transports(machine, with_parameter_files(job.environment));
  return machine;
}

}  // namespace mpiemu::sim
