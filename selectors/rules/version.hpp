#pragma once

#include <array>
#include <string>

#include "colls/algorithm.hpp"

namespace mpiemu::selectors {

// A release of Open MPI, as far as its rules files and parameters tell them apart.
struct OpenMpiVersion {
  std::array<int, 3> numbers{};

  // Such as "4.1" or "5.0.7". Throws Error.
  static OpenMpiVersion named(const std::string& text);
  // Such as "4.1".
  std::string name() const;
  // The shipped selector that chooses as it does.
  std::string selector() const;

  bool is_before(int major, int minor = 0, int patch = 0) const { return numbers < std::array{major, minor, patch}; }
  // Of its tuned component; 0 if that does not choose for the collective.
  int highest_algorithm(Collective collective) const;
  bool has(const colls::Algorithm& algorithm) const;
  bool reads_request_limits() const { return !is_before(5, 0, 7) || (is_before(5) && !is_before(4, 1, 8)); }
  // Without reduce_scatter_block among them.
  bool has_old_collective_numbers() const { return is_before(3); }
};

}  // namespace mpiemu::selectors
