#pragma once

#include "colls/parts/trees.hpp"

namespace mpiemu::colls {

// Passes the buffer down a tree in segments, receiving each while it forwards the one before.
Steps down_a_tree(const Call& call, Tree tree, Bytes segsize);

}  // namespace mpiemu::colls
