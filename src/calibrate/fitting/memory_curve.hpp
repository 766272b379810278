#pragma once

#include <vector>

namespace mpiemu::calibrate {

// A triad in one NUMA domain. Rates are in bytes a second.
struct DomainTriad {
  int cores = 0;
  double rate = 0;  // of all of them
};

struct MemoryCurve {
  double core = 0;    // what one core draws alone; it may be infinite
  double domain = 0;  // what many approach

  double rate_of(int cores) const;
  bool is_saturated_by(int cores) const { return rate_of(cores) >= 0.9 * domain; }
};

// The curve of this core's rate that comes nearest to the points. If the cores do not slow each other, it has the least
// bandwidth that lets them. There must be a point.
MemoryCurve fit_memory_curve(double core, const std::vector<DomainTriad>& points);

}  // namespace mpiemu::calibrate
