#pragma once

#include <array>
#include <optional>
#include <vector>

#include "compute/burst.hpp"

namespace mpiemu::compute {

// A loop in registers or the first cache has next to no lines, and a stream has one or more for each block.
bool open_alike(float a, float b);

inline double time_of_all_threads(const Burst& burst) { return burst.host_picoseconds * burst.threads; }

// The latest bursts of any rank that ended at one call, and ran in the program's own code.
class CallTimes {
 public:
  static constexpr std::size_t kept = 16;

  void add(const Burst& burst, double first_share);
  std::size_t count() const { return count_; }

  // What those like this one took, if any was.
  std::optional<double> usual(const Burst& burst, double tolerance) const;
  // The same, but only if there are so many, and most of them agree closely.
  std::optional<double> agreed(const Burst& burst, double tolerance, std::size_t least) const;
  // The first thread's part in those whose threads took about so long together.
  std::optional<double> first_share(double time, double tolerance) const;

 private:
  struct Entry {
    float time = 0;
    float first_share = 0;
    float opening = 0;
  };

  std::vector<double> times_like(const Burst& burst, double tolerance) const;

  std::array<Entry, kept> entries_{};
  std::size_t count_ = 0;
};

}  // namespace mpiemu::compute
