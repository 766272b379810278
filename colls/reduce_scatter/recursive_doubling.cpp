// Recursive doubling: swap all the blocks that one's own group of ranks does not own, while the groups double.
// Cost: log p * (latency + vector / bandwidth). It keeps the ranks' order, and suits short vectors.

#include <algorithm>

#include "colls/parts/folding.hpp"
#include "colls/reduce_scatter/working_copy.hpp"
#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps recursive_doubling(const Call& call, Parameters) {
  const auto [me, p] = call.position();
  const WorkingCopy work(call);
  const Scratch packed(call, work.sums.size);
  co_yield work.fill();
  for (int distance = 1; distance < p; distance *= 2) {
    const auto outside_group_of = [&](int rank) {
      const int first = std::min(rank - rank % distance, call.size);
      return std::pair(work.between(0, first), work.between(std::min(first + distance, call.size), call.size));
    };
    const int peer = me ^ distance;
    if (peer - peer % distance >= p) continue;
    const auto [before, after] = outside_group_of(peer);
    const Buffer arrived = work.incoming.slice(0, before.size + after.size);
    if (peer < p) {
      const auto [first, second] = outside_group_of(me);
      co_yield copy(first, packed.slice(0, first.size));
      co_yield copy(second, packed.slice(first.size, second.size));
      co_yield exchange(send(packed.slice(0, first.size + second.size), peer), receive(arrived, peer));
    }
    co_yield serve_partnerless(call, me, distance, arrived);
    co_yield accumulate(call, before, arrived.slice(0, before.size), peer < me);
    co_yield accumulate(call, after, arrived.slice(before.size, after.size), peer < me);
  }
  co_yield copy(work.block(me), call.output());
}

constexpr Restriction beyond_an_int{
    [](const Call& call, Parameters) { return call.count() * call.size > std::numeric_limits<int>::max(); },
    "the blocks together have more elements than an int can count"};

const Register registration{
    {Collective::reduce_scatter, "recursive_doubling", 0, recursive_doubling},
    {Collective::reduce_scatter_block, "recursive_doubling", 2, recursive_doubling, {{beyond_an_int, "basic_linear"}}}};

}  // namespace
}  // namespace mpiemu::colls
