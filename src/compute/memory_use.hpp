#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "base/units.hpp"

namespace mpiemu::compute {

// Bytes read and written, by their reuse distance: the size of the smallest cache that would have spared memory them.
struct ByDistance {
  static constexpr double nearest = 64 << 10;  // where the first bin ends
  static constexpr int bins_per_octave = 4;
  static constexpr int bins = 2 + 14 * bins_per_octave;  // the last is for a gibibyte and more

  static double position_of(double distance) {
    return std::clamp(1 + bins_per_octave * std::log2(std::max(distance, 1.0) / nearest), 0.0, bins - 1.0);
  }
  static int bin_of(double distance) { return static_cast<int>(position_of(distance)); }

  // What a cache of this size lets through.
  double beyond(double cache) const;
  double all() const { return beyond(0); }

  void add(const ByDistance& other, double weight = 1) {
    for (int bin = 0; bin < bins; ++bin) bytes[bin] += static_cast<float>(weight * other.bytes[bin]);
  }

  std::array<float, bins> bytes{};
};

// The same, summed beforehand.
class MissCurve {
 public:
  explicit MissCurve(const ByDistance& traffic = {}, double weight = 1) {
    for (int bin = ByDistance::bins - 1; bin >= 0; --bin)
      from_[bin] = from_[bin + 1] + static_cast<float>(weight * traffic.bytes[bin]);
  }

  // The cache's size is given as ByDistance::position_of() it.
  double beyond(double position) const {
    const auto bin = static_cast<int>(position);
    return std::lerp(double{from_[bin]}, double{from_[bin + 1]}, position - bin);
  }

 private:
  std::array<float, ByDistance::bins + 1> from_{};
};

inline double ByDistance::beyond(double cache) const { return MissCurve(*this).beyond(position_of(cache)); }

// The parts of a burst that moved data at about the same rate.
struct Phase {
  static constexpr int most = 7;  // in a burst

  int intensity = 0;  // its place among those, from the slowest
  double host_picoseconds = 0;
  ByDistance traffic;
  float plain_share = 0;  // of the data from afar: what came in no more streams than a triad has
  float unseen = 0;       // bytes met for the first time, whose distance is taken for the footprint
};

}  // namespace mpiemu::compute
