#include "host/function/function_host.hpp"

#include <cstring>

namespace mpiemu::host {

void FunctionHost::create(int ranks, Bytes stack_size) {
  fibers_.emplace(ranks, stack_size, [this](port::Port& port) {
    try {
      rank_code_(port);
    } catch (...) {
      thrown_ = std::current_exception();
    }
    port.end(0);
  });
}

port::Commands FunctionHost::join(int rank) {
  if (thrown_) std::rethrow_exception(thrown_);
  return fibers_->commands(rank);
}

const std::byte* FunctionHost::view(int /*rank*/, Address address, Bytes /*bytes*/) {
  return reinterpret_cast<const std::byte*>(address);
}

void FunctionHost::write(int /*rank*/, Address address, const std::byte* data, Bytes bytes) {
  std::memmove(reinterpret_cast<void*>(address), data, bytes);
}

double FunctionHost::combine(int /*rank*/, const port::Reduction& reduction, Space /*in_space*/, Address in,
                             Space /*inout_space*/, Address inout, Bytes bytes) {
  port::apply(reduction, reinterpret_cast<const void*>(in), reinterpret_cast<void*>(inout), bytes);
  return 0;
}

}  // namespace mpiemu::host
