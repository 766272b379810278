#pragma once

#include <functional>

#include "base/process.hpp"
#include "host/process/channel.hpp"
#include "observe/result.hpp"
#include "sim/job.hpp"

// The launcher finds these in lib/libmpiemu-launch.so, so that it loads the simulator only if it has to.
extern "C" {

// The simulator's entry point for ranks that are processes. Rank 0 is calling the listener.
void mpiemu_simulate_processes(mpiemu::sim::Job& job, int ranks, const std::function<mpiemu::Process(int)>& command_of,
                               int first_child, mpiemu::host::process::Listener& listener,
                               mpiemu::observe::Result& result);

void mpiemu_read_simgrid_hosts(const mpiemu::platform::SimGridFile& file,
                               std::vector<mpiemu::platform::SimGridHost>& hosts);
}
