#pragma once

#include <deque>

#include "services/client.hpp"

namespace mpiemu::services {

// The file system that all ranks share. It moves one request's bytes at a time, and the latencies overlap.
class Storage : engine::Event {
 public:
  explicit Storage(Cluster& cluster) : events_(&cluster.events), figures_(cluster.platform().storage) {}

  void handle(Client& client, const port::UseStorage& use) {
    free_at_ = std::max(free_at_, events_->now()) + use.bytes / figures_.bandwidth;
    users_.emplace_back(&client, use.request);
    events_->schedule(free_at_ + figures_.latency, *this);
  }

 private:
  void fire() override {
    const auto [client, request] = users_.front();
    users_.pop_front();
    client->complete(request);
  }

  engine::EventQueue* events_;
  platform::Storage figures_;
  Time free_at_{};
  std::deque<std::pair<Client*, port::RequestId>> users_;
};

}  // namespace mpiemu::services
