#pragma once

#include "services/collectives/collectives.hpp"
#include "services/gpus/gpus.hpp"
#include "services/messages.hpp"
#include "services/one_sided.hpp"
#include "services/storage.hpp"

namespace mpiemu::services {

// All that carries out the ranks' commands. A command's type finds its `handle`, which is a coroutine if the rank has
// to wait for it, and may throw RankError until it first does.
struct Services : Messages, Collectives, OneSided, Storage, Gpus {
  explicit Services(Cluster& cluster)
      : Messages(cluster), Collectives(cluster), OneSided(cluster), Storage(cluster), Gpus(cluster) {}

  using Collectives::handle;
  using Gpus::handle;
  using Messages::handle;
  using OneSided::handle;
  using Storage::handle;
};

}  // namespace mpiemu::services
