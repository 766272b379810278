#pragma once

#include "sim/job.hpp"
#include "study/measured/series.hpp"

namespace mpiemu::study {

// Repeats the benchmark's own timing loop on the job's platform, and gives the seconds that it would print for each of
// the series' sizes. Throws Error.
std::vector<double> repeat_benchmark(sim::Job job, const Series& series);

}  // namespace mpiemu::study
