#include "launch/simulate_processes.hpp"

#include <fmt/core.h>

#include "host/process/process_host.hpp"
#include "sim/simulate.hpp"

extern "C" void mpiemu_simulate_processes(const mpiemu::sim::Job& job, const mpiemu::Process& command, int first_child,
                                          mpiemu::host::process::Listener& listener, mpiemu::observe::Result& result) {
  mpiemu::host::process::ProcessHost host(command, first_child, listener);
  result = mpiemu::sim::simulate(job, host);
  result.isolation = "process";
  result.isolation_reason = host.reason();
  if (!result.completed) return;
  if (const int status = host.finish(); status != 0)
    result.fail(status, fmt::format("a rank's process ended with status {}, so there is no prediction", status));
}
