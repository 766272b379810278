#include "sim/job.hpp"

#include "base/plugins.hpp"

namespace mpiemu::sim {

platform::Machine machine_for(const Job& job) {
  for (const std::string& plugin : job.plugins) load_plugin(plugin);
  return platform::make_machine(job.machine, network::read_simgrid_hosts);
}

}  // namespace mpiemu::sim
