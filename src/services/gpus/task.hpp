#pragma once

#include "services/client.hpp"

namespace mpiemu::services {

class Gpus;

// One piece of work on a GPU. It begins when all that it comes after has ended, and firing it ends it.
struct DeviceTask final : engine::Event {
  DeviceTask(Gpus& all, Client& its_client, const port::DeviceWork& its_work, const platform::Location& rank_place)
      : gpus(&all), client(&its_client), work(its_work), host(rank_place) {}

  void fire() override;
  const port::NcclCall& nccl() const { return std::get<port::NcclCall>(work.what); }
  platform::Location place(int device) const {
    platform::Location at = host;
    at.device = device;
    return at;
  }

  Gpus* gpus;
  Client* client;
  port::DeviceWork work;
  platform::Location host;
  int awaited = 0;
  std::vector<DeviceTask*> followers;
};

}  // namespace mpiemu::services
