// Recursive doubling: swap the total of one's group with a rank of the next, and add those of lower groups to the
// prefix. Cost: ceil(log p) * (latency + vector / bandwidth).

#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps recursive_doubling(const Call& call, Parameters) {
  const auto [me, p] = call.position();
  const Scratch total(call, call.input().size);
  const Scratch incoming(call, total.size);
  bool has_prefix = call.arguments.collective == Collective::scan;
  co_yield copy(call.input(), total);
  if (has_prefix) co_yield copy(call.input(), call.output());
  for (int distance = 1; distance < p; distance *= 2) {
    const int peer = me ^ distance;
    if (peer >= p) continue;
    co_yield exchange(send(total, peer), receive(incoming, peer));
    if (peer < me) {
      const Step extend =
          std::exchange(has_prefix, true) ? combine(incoming, call.output()) : copy(incoming, call.output());
      co_yield extend;
    }
    co_yield accumulate(call, total, incoming, peer < me);
  }
}

const Register registration{{Collective::scan, "recursive_doubling", 2, recursive_doubling},
                            {Collective::exscan, "recursive_doubling", 2, recursive_doubling}};

}  // namespace
}  // namespace mpiemu::colls
