// Van de Geijn: scatter the buffer down a binomial tree, then allgather the pieces by recursive doubling or on a ring.
// Cost: 2 log p, or log p + p - 1, latencies + 2 * buffer / bandwidth. Best for long buffers on many ranks.

#include "colls/parts/folding.hpp"
#include "colls/parts/trees.hpp"
#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Segments pieces_of(const Call& call) {
  return {call.output(), (call.count() + call.size - 1) / call.size * call.element_size()};
}

Steps scatter_pieces(const Call& call) {
  const Tree tree = knomial_tree(call, 2);
  const auto below = [&](int rank) {
    return pieces_of(call).range(distance_from_root(call, rank), subtree_size(call, rank));
  };
  if (!tree.is_root() && below(call.rank).size > 0) co_yield receive(below(call.rank), tree.parent);
  for (const int child : tree.children) {
    if (below(child).size > 0) co_yield send(below(child), child);
  }
}

Steps scatter_allgather(const Call& call, Parameters) {
  const Segments pieces = pieces_of(call);
  const int me = distance_from_root(call, call.rank);
  co_yield scatter_pieces(call);
  for (int distance = 1; distance < call.size; distance *= 2) {
    const int other = me ^ distance;
    const Buffer theirs = pieces.range(other - other % distance, distance);
    if (other < call.size) {
      const int peer = wrap(other + call.root(), call.size);
      co_yield exchange(send(pieces.range(me - me % distance, distance), peer), receive(theirs, peer));
    }
    co_yield serve_partnerless(call, me, distance, theirs);
  }
}

Steps scatter_allgather_ring(const Call& call, Parameters) {
  const Segments pieces = pieces_of(call);
  const int me = distance_from_root(call, call.rank);
  const int p = call.size;
  co_yield scatter_pieces(call);
  for (int round = 0; round < p - 1; ++round) {
    co_yield exchange(send(pieces[wrap(me - round, p)], wrap(call.rank + 1, p)),
                      receive(pieces[wrap(me - round - 1, p)], wrap(call.rank - 1, p)));
  }
}

// MPICH cuts bytes and not elements, and so never falls back.
template <Steps (*algorithm)(const Call&, Parameters)>
Steps in_bytes(const Call& call, Parameters parameters) {
  Call bytewise = call;
  bytewise.arguments.output.count = call.output().size;
  bytewise.arguments.output.element_size = 1;
  co_yield algorithm(bytewise, parameters);
}

const Register registration{
    {Collective::bcast, "scatter_allgather", 8, scatter_allgather, {{fewer_elements_than_ranks, "basic_linear"}}},
    {Collective::bcast,
     "scatter_allgather_ring",
     9,
     scatter_allgather_ring,
     {{fewer_elements_than_ranks, "basic_linear"}}},
    {Collective::bcast, "scatter_recursive_doubling_allgather", 0, in_bytes<scatter_allgather>},
    {Collective::bcast, "scatter_ring_allgather", 0, in_bytes<scatter_allgather_ring>}};

}  // namespace
}  // namespace mpiemu::colls
