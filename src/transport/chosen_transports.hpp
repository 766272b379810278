#pragma once

#include "base/environment.hpp"
#include "platform/machine.hpp"

namespace mpiemu::transport {

// Moves a machine's paths to the transports that Open MPI's pml and btl, or UCX_TLS, leave them. Throws Error if ranks
// then cannot reach each other.
void choose_transports(platform::Machine& machine, const Environment& environment);

}  // namespace mpiemu::transport
