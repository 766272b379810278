#pragma once

#include <algorithm>

namespace mpiemu::platform {

// What memory gives to cores that would draw `demand` together if none had to wait. It is a closed queue with one
// server: each user thinks, asks, and waits its turn. The server idles when all are thinking, with the probability that
// Erlang's B formula gives.
inline double closed_queue_throughput(double bandwidth, int users, double demand) {
  const double thinking = std::max(bandwidth * users / demand - 1, 0.0);
  double idle = 1;
  for (int user = 1; user <= users; ++user) idle = thinking * idle / (user + thinking * idle);
  return bandwidth * (1 - idle);
}

}  // namespace mpiemu::platform
