#pragma once

#include <vector>

#include "base/units.hpp"

namespace mpiemu::host::fiber {

struct Range {
  Address begin = 0;
  Address end = 0;
  Address zeros = 0;  // from here to the end, it is all zeros before the program starts

  Bytes size() const { return static_cast<Bytes>(end - begin); }
};

// The globals and thread-locals of the program and its own libraries.
std::vector<Range> private_ranges();

}  // namespace mpiemu::host::fiber
