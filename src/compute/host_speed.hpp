#pragma once

#include <memory>
#include <vector>

#include "compute/stopwatch.hpp"

struct CoreKernel;

namespace mpiemu::compute {

// How fast this computer is, measured on the core that runs the ranks and while they run.
class HostSpeed {
 public:
  HostSpeed();
  ~HostSpeed();

  // Looks again now and then.
  void computed(double picoseconds) {
    if ((since_look_ += picoseconds) > between_looks) look();
  }

  // Passes of the core kernel in a second, of late and over the whole run.
  double core_rate();
  double overall_core_rate();
  // How much slower than at its best it was for a quarter of the run, as a share.
  double unsteadiness() const;

  // What a triad takes for a byte when it cycles through so much data, in picoseconds.
  double time_per_byte(double footprint);

 private:
  static constexpr double between_looks = 4e9;

  void look();
  Stopwatch& stopwatch();

  std::unique_ptr<Stopwatch> stopwatch_;
  std::unique_ptr<CoreKernel> kernel_;
  double since_look_ = 0;
  std::vector<double> passes_;  // their picoseconds
  double recent_pass_ = 0;
  std::vector<double> times_per_byte_;
};

}  // namespace mpiemu::compute
