#pragma once

#include <sched.h>

#include "port/port.hpp"

// How a program that does not run as fibers becomes one rank.
namespace mpiemu::host::fiber {

// Null until it has joined a job, and again once it has ended.
port::Port* process_port();

// Connects to the launcher, and waits for this rank's turn. Ends the process if there is no job to join.
port::Port& join_job(std::string_view reason);

// The host's cores that the process could use before it joined.
const cpu_set_t& cores_at_start();

// Whether the process could read real clocks before it joined, which the simulated ones must then continue.
bool has_joined_late();

}  // namespace mpiemu::host::fiber
