#pragma once

#include "calibrate/calibrate.hpp"

namespace mpiemu::calibrate {

// Fits what MPI does with GPU buffers, on top of the result so far. What the job's overrides set stays as it is.
void calibrate_devices(const sim::Job& job, const std::vector<Series>& series, const study::OnProgress& on_progress,
                       Calibration& result);

}  // namespace mpiemu::calibrate
