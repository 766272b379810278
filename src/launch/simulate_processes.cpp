#include "launch/simulate_processes.hpp"

#include <fmt/core.h>

#include "host/process/process_host.hpp"
#include "launch/node_tools.hpp"
#include "sim/settings_report.hpp"
#include "sim/simulate.hpp"

namespace mpiemu::launch {
namespace {

// A wrapper may have changed the MPI library's settings. There is one simulated library, which gets rank 0's. Returns
// the names of those that another rank has otherwise.
std::set<std::string> adopt_settings(const host::process::ProcessHost& host, int ranks, Environment& environment) {
  const auto settings_of = [&](int rank) {
    Environment settings = host.environment_of(rank);
    if (settings.empty()) settings = environment;
    std::erase_if(settings, [](const auto& each) { return sim::is_for_the_program(each.first); });
    return settings;
  };
  const Environment first = settings_of(0);
  Environment unlike;
  for (int rank = 1; rank < ranks; ++rank)
    std::ranges::set_symmetric_difference(first, settings_of(rank), std::inserter(unlike, unlike.end()));
  std::erase_if(environment, [](const auto& each) { return !sim::is_for_the_program(each.first); });
  environment.insert(first.begin(), first.end());
  std::set<std::string> names;
  for (const auto& each : unlike) names.insert(each.first);
  return names;
}

}  // namespace
}  // namespace mpiemu::launch

void mpiemu_simulate_processes(mpiemu::sim::Job& job, int ranks, const std::function<mpiemu::Process(int)>& command_of,
                               int first_child, mpiemu::host::process::Listener& listener,
                               mpiemu::observe::Result& result) {
  mpiemu::host::process::ProcessHost host(first_child, listener);
  // Only then is it known where their wrappers have bound them.
  host.gather(ranks, command_of);
  std::ranges::move(mpiemu::launch::recorded_bindings(job.environment), std::back_inserter(job.machine.bindings));
  const std::set<std::string> unlike = mpiemu::launch::adopt_settings(host, ranks, job.environment);
  result = mpiemu::sim::simulate(job, host);
  for (const std::string& name : unlike)
    result.notes.push_back(name + " differs among the ranks; all have it as rank 0 does");
  result.isolation = "process";
  result.isolation_reason = host.reason();
  if (!result.completed) return;
  if (const int status = host.finish(); status != 0)
    result.fail(status, fmt::format("a rank's process ended with status {}, so there is no prediction", status));
}

void mpiemu_read_simgrid_hosts(const mpiemu::platform::SimGridFile& file,
                               std::vector<mpiemu::platform::SimGridHost>& hosts) {
  hosts = mpiemu::network::read_simgrid_hosts(file);
}
