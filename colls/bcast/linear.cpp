// Linear: the root sends to everyone. Cost: latency + (p - 1) * buffer / bandwidth. Best for a few ranks.

#include "colls/bcast/down_a_tree.hpp"
#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps basic_linear(const Call& call, Parameters) { return down_a_tree(call, flat_tree(call), 0); }

const Register registration{{Collective::bcast, "basic_linear", 1, basic_linear}};

}  // namespace
}  // namespace mpiemu::colls
