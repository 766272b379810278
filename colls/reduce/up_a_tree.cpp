#include "colls/reduce/up_a_tree.hpp"

#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

// With a limit on requests the sends are synchronous, so that a leaf cannot flood its parent.
Steps from_a_leaf(Segments segments, int parent, int max_requests) {
  const bool limited = max_requests > 0 && segments.size() > max_requests;
  for (Count at = 0; at < segments.size(); ++at) {
    if (limited) {
      co_yield wait(0, max_requests - 1);
      co_yield start(synchronous(send(segments[at], parent)));
    } else {
      co_yield send(segments[at], parent);
    }
  }
  co_yield wait();
}

}  // namespace

Steps up_a_tree(const Call& call, Tree tree, Buffer result, Parameters parameters) {
  const Bytes length = segment_length(call.input().size, call.element_size(), parameters.segsize);
  const Segments mine(call.input(), length);
  if (tree.children.empty()) {
    co_yield from_a_leaf(mine, tree.parent, parameters.max_requests);
    co_return;
  }
  const Scratch partial(call, tree.is_root() ? 0 : call.input().size);
  const Segments sums(tree.is_root() ? result : partial, length);
  // Where order does not matter, the first child's data lands in the sum, which saves copying the input there.
  const bool lands_in_sum = call.arguments.commutative && !(tree.is_root() && call.arguments.in_place);
  const Scratch incoming(call, 2 * length);
  const auto children = std::ssize(tree.children);
  const auto landing = [&](Count arrival) {
    const Buffer sum = sums[arrival / children];
    return lands_in_sum && arrival % children == 0 ? sum : incoming.slice(arrival % 2 * length, sum.size);
  };
  const auto expect = [&](Count arrival) {
    return start(receive(landing(arrival), tree.children[arrival % children]), static_cast<int>(arrival % 2));
  };

  co_yield expect(0);
  for (Count arrival = 0; arrival < sums.size() * children; ++arrival) {
    const Count at = arrival / children;
    const bool is_first = arrival % children == 0;
    if (arrival + 1 < sums.size() * children) co_yield expect(arrival + 1);
    if (is_first && !lands_in_sum) co_yield copy(mine[at], sums[at]);
    co_yield wait(static_cast<int>(arrival % 2));
    const Buffer addend = is_first && lands_in_sum ? mine[at] : landing(arrival);
    co_yield combine(addend, sums[at]);
    if (arrival % children == children - 1 && !tree.is_root()) co_yield send(sums[at], tree.parent);
  }
}

Steps via_rank(const Call& call, int maker, Parameters parameters, Steps (*reduce)(const Call&, Buffer, Parameters)) {
  const Scratch elsewhere(call, call.rank == maker && !call.is_root() ? call.input().size : 0);
  const Buffer result = call.is_root() ? call.output() : elsewhere;
  co_yield reduce(call, result, parameters);
  if (maker == call.root()) co_return;
  if (call.rank == maker) co_yield send(result, call.root());
  if (call.is_root()) co_yield receive(result, maker);
}

}  // namespace mpiemu::colls
