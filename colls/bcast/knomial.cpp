// K-nomial tree: the ranks that have the data grow k-fold in each round.
// Cost: log_k p * (latency + (k - 1) * buffer / bandwidth). Beats the binomial tree where latency outweighs a send.

#include "colls/bcast/down_a_tree.hpp"
#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps knomial(const Call& call, Parameters parameters) {
  return down_a_tree(call, knomial_tree(call, parameters.fanout < 2 ? 4 : parameters.fanout), parameters.segsize);
}

const Register registration{{Collective::bcast, "knomial", 7, knomial, {}, Takes::segsize_and_fanout}};

}  // namespace
}  // namespace mpiemu::colls
