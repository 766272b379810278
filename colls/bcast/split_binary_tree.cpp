// Split binary tree: the first half of the buffer goes down the left subtree and the second down the right; then each
// rank swaps halves with one of the other side. Cost: about half a binary tree's time on the wire, and one more round.

#include <algorithm>

#include "colls/parts/trees.hpp"
#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

std::array<Buffer, 2> halves(const Call& call) {
  const Parts parts(call.output(), call.element_size(), 2);
  return {parts[0], parts[1]};
}

Steps split_binary_tree(const Call& call, Parameters parameters) {
  const Tree tree = binary_tree(call);
  const std::array<Buffer, 2> half = halves(call);
  const Bytes length = std::max<Count>(parameters.segsize / call.element_size(), 1) * call.element_size();
  const auto segments = [&](std::size_t side) {
    return Segments(half[side], parameters.segsize > 0 ? length : half[side].size);
  };
  const int distance = distance_from_root(call, call.rank);
  const int last = wrap(call.root() - 1, call.size);  // has no partner if it is on the left

  if (tree.is_root()) {
    for (Count at = 0; at < segments(0).size(); ++at) {
      for (std::size_t side = 0; side < tree.children.size(); ++side) {
        if (at < segments(side).size()) co_yield send(segments(side)[at], tree.children[side]);
      }
    }
    if (call.size % 2 == 0) co_yield send(half[1], last);
    co_return;
  }
  const std::size_t side = (distance + 1) % 2;
  const Segments mine = segments(side);
  co_yield start(receive(mine[0], tree.parent), 0);
  for (Count at = 0; at < mine.size(); ++at) {
    const int lane = static_cast<int>(at % 2);
    if (at + 1 < mine.size()) co_yield start(receive(mine[at + 1], tree.parent), 1 - lane);
    co_yield wait(lane);
    for (const int child : tree.children) co_yield send(mine[at], child);
  }
  if (call.rank == last && side == 0) {
    co_yield receive(half[1], call.root());
  } else {
    const int partner = wrap(call.rank + (side == 0 ? 1 : -1), call.size);
    co_yield exchange(send(half[side], partner), receive(half[1 - side], partner));
  }
}

constexpr Restriction too_short_to_split{[](const Call& call, Parameters parameters) {
                                           return call.count() < 2 || parameters.segsize > halves(call)[1].size;
                                         },
                                         "half the buffer is less than a segment"};

const Register registration{
    {Collective::bcast, "split_binary_tree", 4, split_binary_tree, {{too_short_to_split, "chain"}}, Takes::segsize}};

}  // namespace
}  // namespace mpiemu::colls
