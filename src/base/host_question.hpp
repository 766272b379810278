#pragma once

#include <cstdint>

namespace mpiemu {

// What a program may ask of its host in SimGrid's terms. A state is one of the host's speeds, a pstate, in flops.
enum class HostQuestion : std::uint8_t { speed, speed_in_state, states, state, enter_state, joules };

constexpr bool asks_for_a_speed(HostQuestion question) {
  return question == HostQuestion::speed || question == HostQuestion::speed_in_state;
}

}  // namespace mpiemu
