#pragma once

#include <functional>

#include "services/cluster.hpp"

namespace mpiemu::sim {

// Runs the cluster's events, and now and then prints how far they have come. Lines are whole, and ever rarer, so that
// they mix with the program's own.
void run_showing_progress(services::Cluster& cluster, const std::function<int()>& unfinished_ranks);

}  // namespace mpiemu::sim
