#pragma once

#include <chrono>

namespace mpiemu {

// From now on, a process that is started below this one and loses its parent becomes our child.
void adopt_descendants();

// Kills them all, once they have had so long to end by themselves. It does nothing before adopt_descendants(), and is
// safe in a signal handler.
void end_descendants(std::chrono::milliseconds grace = {});

}  // namespace mpiemu
