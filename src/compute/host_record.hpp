#pragma once

namespace mpiemu::compute {

// A run that is slowed from start to end cannot tell by itself. This keeps the best core rate that this computer has
// lately had in the user's cache folder, takes in this run's, and returns how many times slower than that it is.
double slowdown_against_record(double core_rate);

}  // namespace mpiemu::compute
