#include "sim/function_host.hpp"

#include <cstring>

namespace mpiemu::sim {

void FunctionHost::create(std::span<rank::Port* const> ports, Bytes stack_size) {
  ports_.assign(ports.begin(), ports.end());
  coroutines_.emplace(static_cast<int>(ports.size()), stack_size, run_rank, this);
}

void FunctionHost::run_rank(void* host, int rank) {
  FunctionHost& self = *static_cast<FunctionHost*>(host);
  rank::Port& port = *self.ports_[rank];
  port.begin();
  try {
    (*self.rank_code_)(port);
  } catch (...) {
    self.thrown_ = std::current_exception();
  }
  port.end(0);
}

void FunctionHost::resume(int rank) {
  coroutines_->resume(rank);
  if (thrown_) std::rethrow_exception(thrown_);
}

const std::byte* FunctionHost::view(int /*rank*/, Address address, Bytes /*bytes*/) {
  return reinterpret_cast<const std::byte*>(address);
}

void FunctionHost::write(int /*rank*/, Address address, const std::byte* data, Bytes bytes) {
  std::memmove(reinterpret_cast<void*>(address), data, bytes);
}

void FunctionHost::combine(int /*rank*/, const rank::Reduction& reduction, Space /*in_space*/, Address in,
                           Space /*inout_space*/, Address inout, Bytes bytes) {
  rank::apply(reduction, reinterpret_cast<const void*>(in), reinterpret_cast<void*>(inout), bytes);
}

}  // namespace mpiemu::sim
