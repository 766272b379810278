#pragma once

#include "calibrate/readers/series.hpp"
#include "sim/job.hpp"

namespace mpiemu::calibrate {

// Repeats the benchmark's own timing loop on the job's platform, and gives the seconds that it would print for each of
// the series' sizes. Throws Error.
std::vector<double> repeat_benchmark(sim::Job job, const Series& series);

}  // namespace mpiemu::calibrate
