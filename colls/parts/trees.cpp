#include "colls/parts/trees.hpp"

#include <algorithm>

#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

// Takes distances from the root, and keeps those that are ranks.
class Builder {
 public:
  explicit Builder(const Call& call) : me(distance_from_root(call, call.rank)), root_(call.root()), size_(call.size) {}

  void parent(int distance) {
    if (me > 0) tree.parent = wrap(distance + root_, size_);
  }
  void child(Count distance) {
    if (distance < size_) tree.children.push_back(wrap(static_cast<int>(distance) + root_, size_));
  }

  int me;
  Tree tree;

 private:
  int root_;
  int size_;
};

}  // namespace

int distance_from_root(const Call& call, int rank) { return wrap(rank - call.root(), call.size); }

int subtree_size(const Call& call, int rank) {
  const int distance = distance_from_root(call, rank);
  return distance == 0 ? call.size : std::min(distance & -distance, call.size - distance);
}

Tree flat_tree(const Call& call) {
  Tree tree{.parent = call.is_root() ? -1 : call.root()};
  for (int rank = 0; call.is_root() && rank < call.size; ++rank) {
    if (rank != call.rank) tree.children.push_back(rank);
  }
  return tree;
}

Tree chains(const Call& call, int fanout) {
  constexpr int most_chains = 32;
  const int number = std::clamp(fanout, 1, std::min(most_chains, call.size - 1));
  Builder build(call);
  for (int chain = 0, head = 1; chain < number; ++chain) {
    const int end = head + (call.size - 1) / number + (chain < (call.size - 1) % number ? 1 : 0);
    if (build.me == 0) build.child(head);
    if (build.me >= head && build.me < end) {
      build.parent(build.me == head ? 0 : build.me - 1);
      if (build.me + 1 < end) build.child(build.me + 1);
    }
    head = end;
  }
  return build.tree;
}

Tree binary_tree(const Call& call) {
  Builder build(call);
  const int width = power_of_two_within(build.me + 1);  // of this rank's level, which starts at width - 1
  build.parent(build.me - width / 2 < width - 1 ? build.me - width / 2 : build.me - width);
  build.child(build.me + width);
  build.child(build.me + 2 * width);
  return build.tree;
}

Tree binomial_tree(const Call& call) {
  Builder build(call);
  const int highest_bit = power_of_two_within(build.me);
  build.parent(build.me - highest_bit);
  for (int bit = std::max(1, 2 * highest_bit); bit < call.size; bit *= 2) build.child(build.me + bit);
  return build.tree;
}

Tree knomial_tree(const Call& call, int radix) {
  Builder build(call);
  Count span = 1;  // of this rank's subtree
  while (span < call.size && build.me % (span * radix) == 0) span *= radix;
  build.parent(static_cast<int>(build.me - build.me % (span * radix)));
  for (Count step = span / radix; step > 0; step /= radix) {
    for (int digit = 1; digit < radix && step * digit < call.size; ++digit) build.child(build.me + step * digit);
  }
  return build.tree;
}

Tree in_order_binomial_tree(const Call& call) {
  Tree tree = knomial_tree(call, 2);
  std::ranges::reverse(tree.children);
  return tree;
}

Tree in_order_binary_tree(const Call& call) {
  Tree tree;
  for (int first = 0, top = call.size - 1;;) {
    const int upper_first = first + (top - first + 1) / 2;
    if (call.rank == top) {
      if (upper_first < top) tree.children.push_back(top - 1);
      if (upper_first > first) tree.children.push_back(upper_first - 1);
      return tree;
    }
    tree.parent = top;
    top = call.rank >= upper_first ? top - 1 : upper_first - 1;
    first = call.rank >= upper_first ? upper_first : first;
  }
}

}  // namespace mpiemu::colls
