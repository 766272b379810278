// Binomial tree: each rank gets its subtree's blocks in one message, and passes on all but its own.
// Cost: log p * latency + (p - 1) * block / bandwidth. Best for small blocks on many ranks.

#include "colls/parts/trees.hpp"
#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps binomial(const Call& call, Parameters) {
  const Tree tree = knomial_tree(call, 2);
  if (tree.children.empty()) {
    co_yield receive(call.output(), tree.parent);
    co_return;
  }
  const auto [me, p] = call.position();
  const Bytes block = call.output().size;
  const bool in_order = tree.is_root() && me == 0;
  const Scratch staging(call, in_order ? 0 : subtree_size(call, me) * block);
  const Segments blocks(in_order ? call.inputs(0, p) : staging, block);
  if (!tree.is_root()) {
    co_yield receive(staging, tree.parent);
  } else if (!in_order) {
    co_yield copy(call.inputs(me, p - me), blocks.range(0, p - me));
    co_yield copy(call.inputs(0, me), blocks.range(p - me, me));
  }
  co_yield copy(blocks[0], call.output());
  for (const int child : tree.children)
    co_yield send(blocks.range(wrap(child - me, p), subtree_size(call, child)), child);
}

const Register registration{{Collective::scatter, "binomial", 2, binomial}};

}  // namespace
}  // namespace mpiemu::colls
