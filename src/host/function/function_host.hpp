#pragma once

#include <exception>

#include "host/fibers.hpp"
#include "host/host.hpp"

namespace mpiemu::host {

// Runs one function as every rank. The ranks share this process's memory, globals included.
class FunctionHost final : public Host {
 public:
  explicit FunctionHost(std::function<void(port::Port&)> rank_code) : rank_code_(std::move(rank_code)) {}

  void create(int ranks, Bytes stack_size) override;
  void start(int rank, port::Replies replies) override { fibers_->resume(rank, replies); }
  // Throws what the rank's code throws.
  port::Commands join(int rank) override;
  const std::byte* view(int rank, Address address, Bytes bytes) override;
  void write(int rank, Address address, const std::byte* data, Bytes bytes) override;
  double combine(int rank, const port::Reduction& reduction, Space in_space, Address in, Space inout_space,
                 Address inout, Bytes bytes) override;

 private:
  std::function<void(port::Port&)> rank_code_;
  std::optional<Fibers> fibers_;
  std::exception_ptr thrown_;
};

}  // namespace mpiemu::host
