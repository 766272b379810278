#pragma once

#include "services/client.hpp"

namespace mpiemu::services {

// Point-to-point calls.
class Messages {
 public:
  explicit Messages(Cluster& cluster) : cluster_(&cluster) {}

  void handle(Client& client, const port::Send& send);
  void handle(Client& client, const port::Receive& receive);
  void handle(Client& client, const port::Cancel& cancel);

  // Looks once. The driver decides how long to go on.
  port::Probed look(const Client& client, const port::Probe& probe);

 private:
  transport::Envelope incoming(const Client& client, const port::Envelope& envelope) const;
  transport::Buffer buffer_at(const void* data, Bytes size, Address stand_in = 0) const;

  Cluster* cluster_;
  std::map<port::Claim, transport::Message*> claimed_;
  int claims_ = 0;
};

}  // namespace mpiemu::services
