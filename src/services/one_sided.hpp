#pragma once

#include "services/pending_stores.hpp"

namespace mpiemu::services {

// Windows. An access travels as a message of the path's protocol, and so does any answer. The target's adapter serves
// it, so the target need not be inside MPI.
class OneSided {
 public:
  explicit OneSided(Cluster& cluster) : cluster_(&cluster), stores_(cluster) {}

  PendingStores& stores() { return stores_; }

  void handle(Client& client, const port::Expose& memory);
  void handle(Client& client, const port::Conceal& conceal) { stores_.handle(client, conceal); }
  void handle(Client& client, const port::Access& access, std::span<const port::Segment> segments);

 private:
  Cluster* cluster_;
  PendingStores stores_;
};

}  // namespace mpiemu::services
