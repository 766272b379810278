// Binary tree: every rank forwards each segment to two others.
// Cost: (log p + segments) * (latency + 2 * segment / bandwidth).

#include "colls/bcast/down_a_tree.hpp"
#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps binary(const Call& call, Parameters parameters) {
  return down_a_tree(call, binary_tree(call), parameters.segsize);
}

const Register registration{{Collective::bcast, "binary_tree", 5, binary, {}, Takes::segsize}};

}  // namespace
}  // namespace mpiemu::colls
