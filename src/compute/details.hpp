#pragma once

#include "base/units.hpp"

namespace mpiemu::compute {

// What the meter knows of a burst that was long, had threads, or was sampled, besides its time.
struct Details {
  float page_faults = 0;
  float threads = 1;       // that were busy, on average
  float first_share = 1;   // of their time, that of the one that calls MPI
  bool is_uneven = false;  // they kept under half of their cores busy
  bool has_threads = false;
  // Picoseconds that were left out of its time.
  float for_page_faults = 0;
  float lost = 0;
  float blocked = 0;

  bool is_sampled = false;  // so its time is an estimate
  bool is_aside = false;
  bool is_warm = false;
  float opening = -1;  // see Burst
  float sampling_cost = 0;
  float unseen_share = 0;
  float blocks = 0;  // of code that it ran
  Bytes footprint = 0;
};

}  // namespace mpiemu::compute
