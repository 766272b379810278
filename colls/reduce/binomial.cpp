// Binomial tree: the ranks that still hold a partial result halve in each round.
// Cost: log p * (latency + vector / bandwidth). Best for short vectors.

#include "colls/parts/teams.hpp"
#include "colls/reduce/up_a_tree.hpp"
#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps binomial(const Call& call, Parameters parameters) {
  return up_a_tree(call, in_order_binomial_tree(call), call.output(), parameters);
}

// One child at a time. With the root at rank 0 it keeps the ranks' order.
Steps child_by_child(const Call& call, Buffer result, Parameters) {
  Call rooted = call;
  if (!call.arguments.commutative) rooted.arguments.root = 0;
  const Tree tree = in_order_binomial_tree(rooted);
  if (tree.children.empty()) {
    co_yield send(call.input(), tree.parent);
    co_return;
  }
  const Scratch incoming(call, call.input().size);
  const Scratch partial(call, tree.is_root() ? 0 : call.input().size);
  const Buffer sum = tree.is_root() ? result : partial;
  co_yield copy(call.input(), sum);
  for (const int child : tree.children) {
    co_yield receive(incoming, child);
    co_yield accumulate(call, sum, incoming, false);
  }
  if (!tree.is_root()) co_yield send(sum, tree.parent);
}

Steps mpich_binomial(const Call& call, Parameters parameters) {
  return via_rank(call, call.arguments.commutative ? call.root() : 0, parameters, child_by_child);
}

// Open MPI's non-blocking form, in which the root changes places with rank 0 if the order allows.
Steps nbc_binomial(const Call& call, Parameters parameters) {
  if (!call.arguments.commutative || call.root() == 0) return mpich_binomial(call, parameters);
  return among(root_first(call), call.inner(Collective::reduce, call.input(), call.output()), "mpich_binomial");
}

const Register registration{
    {Collective::reduce, "binomial", 5, binomial, {{non_commutative, "in-order_binary"}}, Takes::segsize},
    {Collective::reduce, "mpich_binomial", 0, mpich_binomial},
    {Collective::reduce, "nbc_binomial", 0, nbc_binomial}};

}  // namespace
}  // namespace mpiemu::colls
