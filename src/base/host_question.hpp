#pragma once

#include <cstdint>

namespace mpiemu {

// What a program may ask of its host in SimGrid's terms. A state is one of the host's speeds, a pstate, in flops.
enum class HostQuestion : std::uint8_t { speed, speed_in_state, states, state, enter_state, joules };

}  // namespace mpiemu
