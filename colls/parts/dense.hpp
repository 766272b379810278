#pragma once

#include "colls/algorithm.hpp"

namespace mpiemu::colls {

// Runs an allgatherv algorithm that needs the blocks to lie one after the other. If the program's do not, it gathers
// them in a buffer of its own.
Steps with_dense_output(const Call& call, Parameters parameters, Steps (*algorithm)(const Call&, Parameters));

template <Steps (*algorithm)(const Call&, Parameters)>
Steps densely(const Call& call, Parameters parameters) {
  return with_dense_output(call, parameters, algorithm);
}

}  // namespace mpiemu::colls
