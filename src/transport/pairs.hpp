#pragma once

#include <cstdint>
#include <unordered_map>

namespace mpiemu::transport {

// A model's state for each sender and receiver that have exchanged a message. References to it stay valid.
template <typename State>
class Pairs {
 public:
  State& operator()(int source, int destination) {
    return states_[static_cast<std::uint64_t>(source) << 32 | static_cast<std::uint32_t>(destination)];
  }

 private:
  std::unordered_map<std::uint64_t, State> states_;
};

}  // namespace mpiemu::transport
