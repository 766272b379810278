#pragma once

#include "base/process.hpp"
#include "host/process/channel.hpp"
#include "observe/result.hpp"
#include "sim/job.hpp"

// The simulator's entry point for ranks that are processes. The launcher finds it in lib/libmpiemu-launch.so, so that
// it loads the simulator only if it has to.
extern "C" void mpiemu_simulate_processes(const mpiemu::sim::Job& job, const mpiemu::Process& command, int first_child,
                                          mpiemu::host::process::Listener& listener, mpiemu::observe::Result& result);
