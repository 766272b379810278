#pragma once

#include <span>

#include "compute/sampler/sampler.hpp"

namespace mpiemu::compute {

// What the program holds while it is in a call of ours: its stack, and the registers that it expects back. A loop that
// comes round with the same, and has stored nothing elsewhere, does not count its turns.
struct LoopState {
  std::uint64_t checksum = 0;
  Address stack_bottom = 0;
  Address stack_top = 0;

  static LoopState of_caller();

  bool is_changed_by(std::span<const Access> accesses) const;
};

}  // namespace mpiemu::compute
