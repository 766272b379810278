// Tree: arrivals go up a binomial tree, and the release comes down it.
// Cost: 2 log p * latency, with only 2 (p - 1) messages in all.

#include "colls/parts/trees.hpp"
#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps tree(const Call& call, Parameters) {
  const Tree place = in_order_binomial_tree(call);
  for (const int child : place.children) co_yield receive({}, child);
  if (!place.is_root()) {
    co_yield send({}, place.parent);
    co_yield receive({}, place.parent);
  }
  for (auto child = place.children.rbegin(); child != place.children.rend(); ++child) co_yield send({}, *child);
}

const Register registration{{Collective::barrier, "tree", 6, tree}};

}  // namespace
}  // namespace mpiemu::colls
