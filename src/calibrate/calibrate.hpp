#pragma once

#include "calibrate/validate.hpp"

namespace mpiemu::calibrate {

struct Calibration {
  struct Parameter {
    std::string name;
    std::string value;
    bool is_determined = false;  // otherwise it is near where it started
  };
  std::vector<std::string> overrides;    // of the base, as --set takes them
  std::set<platform::Input> calibrated;  // by these measurements, or already in the base
  std::vector<std::string> warnings;     // about measurements that are doubtful or left out
  std::vector<std::string> findings;
  std::vector<Parameter> parameters;
};

// Fits the job's platform to the measurements. What the job's overrides set stays as it is. `host_compute` is how long
// this computer takes for the benchmark's compute kernel, and is asked only if that was measured and the core kernel
// was not. Throws Error.
Calibration calibrate(const sim::Job& job, const std::vector<Series>& series,
                      const std::function<double()>& host_compute, const study::OnProgress& on_progress);

}  // namespace mpiemu::calibrate
