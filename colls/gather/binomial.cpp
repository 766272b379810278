// Binomial tree: each rank collects its subtree's blocks and passes them up in one message.
// Cost: log p * latency + (p - 1) * block / bandwidth. Best for small blocks on many ranks.

#include "colls/parts/trees.hpp"
#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps binomial(const Call& call, Parameters) {
  const Tree tree = in_order_binomial_tree(call);
  if (tree.children.empty()) {
    co_yield send(call.input(), tree.parent);
    co_return;
  }
  const auto [me, p] = call.position();
  const Bytes block = call.input().size;
  const bool in_order = tree.is_root() && me == 0;
  const Scratch staging(call, in_order ? 0 : subtree_size(call, me) * block);
  const Segments blocks(in_order ? call.outputs(0, p) : staging, block);
  co_yield copy(call.input(), blocks[0]);
  for (const int child : tree.children)
    co_yield receive(blocks.range(wrap(child - me, p), subtree_size(call, child)), child);
  if (!tree.is_root()) {
    co_yield send(staging, tree.parent);
  } else if (!in_order) {
    co_yield copy(blocks.range(0, p - me), call.outputs(me, p - me));
    co_yield copy(blocks.range(p - me, me), call.outputs(0, me));
  }
}

const Register registration{{Collective::gather, "binomial", 2, binomial}};

}  // namespace
}  // namespace mpiemu::colls
