#pragma once

#include <vector>

#include "compute/memory_use.hpp"

namespace mpiemu::compute {

// How one kind of burst uses memory. It holds for any size of cache, and so for any machine.
struct Traffic {
  // The host's rates, as shares of such a burst's time with warm caches, for each byte.
  struct Costs {
    double own_cache = 0;
    double shared_cache = 0;
    double memory = 0;
  };
  struct Part {
    double share = 0;         // of the burst's time on the host
    double moving_share = 0;  // what moving its data from where it lay would take there, if nothing else did
    double plain_share = 0;   // see Phase
    MissCurve bytes;
  };

  Costs costs;
  std::vector<Part> parts;  // the most intense first
};

}  // namespace mpiemu::compute
