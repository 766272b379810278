#pragma once

#include <string_view>
#include <vector>

#include "colls/call.hpp"

namespace mpiemu::colls {

struct Parameters {
  Bytes segsize = 0;     // 0 leaves the message whole
  int fanout = 0;        // chains, or a k-nomial tree's radix
  int max_requests = 0;  // 0 for no limit
};

struct Algorithm {
  Collective collective;
  std::string_view name;
  int id = 0;  // its number in Open MPI's tuned component, or 0 if it is not one of those
  // The call must outlive its steps.
  Steps (*run)(const Call& call, Parameters parameters);
};

// What runs when an algorithm is asked for: itself, or the one it falls back to where it cannot serve the call.
struct Effective {
  const Algorithm* algorithm = nullptr;
  Parameters parameters;
  std::string_view why;  // such as "the number of ranks is not a power of two"; empty without a fallback
};

// Gives the same answer on every rank. Throws Error if the algorithm cannot run and has no fallback.
Effective effective(const Algorithm& algorithm, Parameters parameters, const Call& call);

const std::vector<const Algorithm*>& algorithms_of(Collective collective);

// By name or by Open MPI's number. Throws Error, with a suggestion, if there is none.
const Algorithm& find_algorithm(Collective collective, std::string_view name_or_id);

}  // namespace mpiemu::colls
