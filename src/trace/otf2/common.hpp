#pragma once

#include <array>
#include <cstdarg>

#include "base/error.hpp"
#include "trace/calls.hpp"
#include "trace/recorder/archive.h"

namespace mpiemu::trace {

// By Collective.
inline constexpr std::array<OTF2_CollectiveOp, 17> otf2_operations = {
    OTF2_COLLECTIVE_OP_ALLGATHER,      OTF2_COLLECTIVE_OP_ALLGATHERV,
    OTF2_COLLECTIVE_OP_ALLREDUCE,      OTF2_COLLECTIVE_OP_ALLTOALL,
    OTF2_COLLECTIVE_OP_ALLTOALLV,      OTF2_COLLECTIVE_OP_ALLTOALLW,
    OTF2_COLLECTIVE_OP_BARRIER,        OTF2_COLLECTIVE_OP_BCAST,
    OTF2_COLLECTIVE_OP_EXSCAN,         OTF2_COLLECTIVE_OP_GATHER,
    OTF2_COLLECTIVE_OP_GATHERV,        OTF2_COLLECTIVE_OP_REDUCE,
    OTF2_COLLECTIVE_OP_REDUCE_SCATTER, OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK,
    OTF2_COLLECTIVE_OP_SCAN,           OTF2_COLLECTIVE_OP_SCATTER,
    OTF2_COLLECTIVE_OP_SCATTERV};

// OTF2 would print a line for each of its own functions that an error passes. This keeps the first cause instead.
inline OTF2_ErrorCode& first_otf2_error() {
  static OTF2_ErrorCode first = OTF2_SUCCESS;
  static const auto registered [[maybe_unused]] = OTF2_Error_RegisterCallback(
      [](void*, const char*, std::uint64_t, const char*, OTF2_ErrorCode code, const char*, va_list) {
        if (first == OTF2_SUCCESS && code > OTF2_SUCCESS) first = code;
        return code;
      },
      nullptr);
  return first;
}

}  // namespace mpiemu::trace
