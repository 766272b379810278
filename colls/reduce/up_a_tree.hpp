#pragma once

#include "colls/algorithm.hpp"
#include "colls/parts/trees.hpp"

namespace mpiemu::colls {

// Reduces the inputs up a tree in segments, into `result` at the tree's root. Each child's part goes before the sum so
// far, so a tree whose children are ever lower ranks keeps the order.
Steps up_a_tree(const Call& call, Tree tree, Buffer result, Parameters parameters);

// Runs a reduction whose result arises at `maker`, in the buffer that it is given, and then moves that to the root.
Steps via_rank(const Call& call, int maker, Parameters parameters, Steps (*reduce)(const Call&, Buffer, Parameters));

}  // namespace mpiemu::colls
