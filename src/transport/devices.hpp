#pragma once

#include <map>

#include "transport/protocol.hpp"

namespace mpiemu::transport {

// Awaited, it moves some of a message's data between two given places, without either side's processor.
class [[nodiscard]] Move final : public engine::Event {
 public:
  Move(Message& message, const network::Transfer& transfer, const char* what)
      : message_(&message), transfer_(transfer), what_(what) {}

  bool await_ready() const { return false; }
  void await_suspend(std::coroutine_handle<> journey);
  void await_resume() const;

 private:
  void fire() override { journey_.resume(); }

  Message* message_;
  network::Transfer transfer_;
  const char* what_;
  std::coroutine_handle<> journey_;
  Time asked_{};
  network::Alone alone_;
};

// Which buffers lie on GPUs, and what an MPI library does about it. It stands in front of every protocol model.
class Devices {
 public:
  explicit Devices(const platform::Gpus& gpus) : gpus_(&gpus) {}

  void allocate(int rank, Address address, Bytes size, int device) { allocations_[{rank, address}] = {size, device}; }
  void release(int rank, Address address) { allocations_.erase({rank, address}); }
  // -1 for the host.
  int device_of(int rank, const Buffer& buffer) const;

  // What the host's processor waits for to get at a buffer, or to put it back.
  Time staging_time(int rank, const Buffer& buffer) const;

  // Carries a message, by itself or through the path's protocol.
  Choice carry(Message& m, Protocol& protocol) const;
  void matched(Message& m, const Buffer& target) const;
  // Takes to its GPU a message that the path's protocol has delivered.
  Journey land(Message& m) const;

 private:
  struct Allocation {
    Bytes size;
    int device;
  };

  Journey by_rendezvous(Message& m) const;
  Journey staged(Message& m, bool releases) const;
  Journey pass_on(Message& m, Bytes left) const;
  Journey take_in(Message& m, Bytes chunk) const;
  Journey copy_up_meanwhile(Message& m) const;
  Move copy(Message& m, Side side, bool upwards, Bytes bytes) const;

  const platform::Gpus* gpus_;
  std::map<std::pair<int, Address>, Allocation> allocations_;
};

}  // namespace mpiemu::transport
