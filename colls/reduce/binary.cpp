// Binary tree: every rank combines each segment from two others with its own.
// Cost: (log p + segments) * (latency + 2 * segment / bandwidth).

#include "colls/reduce/up_a_tree.hpp"
#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps binary(const Call& call, Parameters parameters) {
  return up_a_tree(call, binary_tree(call), call.output(), parameters);
}

// On a tree that keeps the ranks' order, whose root is the last rank.
Steps in_order_binary(const Call& call, Parameters parameters) {
  return via_rank(call, call.size - 1, parameters, [](const Call& same, Buffer result, Parameters given) {
    return up_a_tree(same, in_order_binary_tree(same), result, given);
  });
}

const Register registration{
    {Collective::reduce, "binary", 4, binary, {{non_commutative, "in-order_binary"}}, Takes::segsize},
    {Collective::reduce, "in-order_binary", 6, in_order_binary, {}, Takes::segsize}};

}  // namespace
}  // namespace mpiemu::colls
