#pragma once

#include <array>

#include "transport/settings.hpp"

namespace mpiemu::transport::pamid {

enum class Build : std::uint8_t { generic, bgq, pe };

// What pamid settles at start-up, from its build, the platform and the environment.
struct Limits {
  enum Kind : std::uint8_t { eager, immediate };

  explicit Limits(Settings& settings);

  // Each build ignores some of the indices.
  Bytes look_up(bool internal, Kind kind, bool local) const {
    const bool by_place = build == Build::bgq || (build == Build::pe && !uses_tokens);
    return table[4 * (internal && build == Build::bgq ? 1 : 0) + 2 * kind + (local && by_place ? 1 : 0)];
  }

  Build build;
  Bytes header;                  // of every message
  std::array<Bytes, 8> table{};  // [internal][eager or immediate][local]
  bool uses_tokens = false;
  Count tokens = 0;  // for each peer
  bool asynchronous_progress;
  bool rdma;
};

}  // namespace mpiemu::transport::pamid
