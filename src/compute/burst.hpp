#pragma once

#include "base/units.hpp"

namespace mpiemu::compute {

// The program's own code between two calls, as the host ran it.
struct Burst {
  double host_picoseconds = 0;
  Address call_site = 0;  // of the call that ends it, in the rank's memory
};

}  // namespace mpiemu::compute
