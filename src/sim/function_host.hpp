#pragma once

#include <exception>
#include <functional>

#include "rank/coroutines.hpp"
#include "rank/host.hpp"

namespace mpiemu::sim {

// Runs one function as every rank. The ranks share this process's memory, globals included.
class FunctionHost final : public rank::Host {
 public:
  explicit FunctionHost(const std::function<void(rank::Port&)>& rank_code) : rank_code_(&rank_code) {}

  void create(std::span<rank::Port* const> ports, Bytes stack_size) override;
  // Throws what the rank's code throws.
  void resume(int rank) override;
  void suspend() override { coroutines_->suspend(); }
  const std::byte* view(int rank, Address address, Bytes bytes) override;
  void write(int rank, Address address, const std::byte* data, Bytes bytes) override;
  void combine(int rank, const rank::Reduction& reduction, Space in_space, Address in, Space inout_space, Address inout,
               Bytes bytes) override;
  void flush_output() override {}

 private:
  static void run_rank(void* host, int rank);

  const std::function<void(rank::Port&)>* rank_code_;
  std::vector<rank::Port*> ports_;
  std::optional<rank::Coroutines> coroutines_;
  std::exception_ptr thrown_;
};

}  // namespace mpiemu::sim
