#pragma once

#include <vector>

#include "colls/call.hpp"

namespace mpiemu::colls {

// One rank's place in a tree over all the ranks of a call.
struct Tree {
  int parent = -1;  // none at the root
  std::vector<int> children;

  bool is_root() const { return parent < 0; }
};

// The examples have their root at 0. Another root turns the ranks round.
Tree flat_tree(const Call& call);                // 0 -> 1, 2, 3, ...
Tree chains(const Call& call, int fanout);       // 0 -> 1 -> 2 -> 3 and 0 -> 4 -> 5
Tree binary_tree(const Call& call);              // 0 -> 1, 2; 1 -> 3, 5; 2 -> 4, 6
Tree binomial_tree(const Call& call);            // 0 -> 1, 2, 4; 1 -> 3, 5; 2 -> 6; 3 -> 7
Tree knomial_tree(const Call& call, int radix);  // 0 -> 4, 2, 1; 2 -> 3; 4 -> 6, 5; 6 -> 7: subtrees are consecutive
Tree in_order_binomial_tree(const Call& call);   // the same with radix 2, the nearest child first
// Its root is always the last rank, and each rank stands above consecutive lower ones, the higher half first.
Tree in_order_binary_tree(const Call& call);

// A rank's distance from the root round the ring, and how many ranks its k-nomial subtree of radix 2 holds.
int distance_from_root(const Call& call, int rank);
int subtree_size(const Call& call, int rank);

}  // namespace mpiemu::colls
