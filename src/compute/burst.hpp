#pragma once

#include <algorithm>
#include <cmath>

#include "base/units.hpp"

namespace mpiemu::compute {

struct Traffic;

// A call in the program's code, known by the same number in every process and run.
using Site = std::uint32_t;

// The program's own code between two calls, as the host ran it when nothing disturbed it.
struct Burst {
  static constexpr float unknown_opening = -1;

  double host_picoseconds = 0;  // without its page faults
  Address call_site = 0;        // of the call that ends it, in the rank's memory
  Site from = 0;
  Site to = 0;
  float page_faults = 0;
  float threads = 1;  // that were busy, on average
  // How much fresh data its first instructions touch, which tells apart bursts that look alike from outside.
  float opening = unknown_opening;
  const Traffic* traffic = nullptr;  // of bursts like this one, once one has been sampled
  float warm_share = 1;              // of its time, what it would take had no other rank used the caches
  float traffic_factor = 1;          // how many times that this one moves
  bool is_guessed = false;           // that is a mean of unlike bursts, or of far longer or shorter ones

  int busy_cores(int of_rank) const { return std::clamp(static_cast<int>(std::lround(threads)), 1, of_rank); }
};

// Where a burst comes among its rank's between the same two calls.
struct Beat {
  int number = 0;
  int period = 0;  // after which they repeat, if they do
};

// The calls at its two ends.
inline Site way_of(const Burst& burst) { return burst.from * 0x9E3779B1 + burst.to; }

// For a map by rank and site.
inline std::uint64_t key_of(int rank, Site site) { return static_cast<std::uint64_t>(rank) << 32 | site; }

// A burst from this length on takes its turn at the memory, if its traffic is known.
inline constexpr double long_burst_picoseconds = 4e6;

}  // namespace mpiemu::compute
