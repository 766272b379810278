// Bruck: keep the blocks in an order that starts with one's own, and in each round get as many again from a rank
// twice as far away. Cost: ceil(log p) * latency + (p - 1) * block / bandwidth, and a copy. Best for small blocks.

#include <algorithm>

#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps bruck(const Call& call, Parameters) {
  const auto [me, p] = call.position();
  const Blocks& blocks = call.arguments.output;
  const auto bytes_in = [&](int first, int number) {
    Count count = blocks.counts.empty() ? number * blocks.count : 0;
    for (int at = 0; at < number && !blocks.counts.empty(); ++at) count += blocks.counts[(first + at) % call.size];
    return count * blocks.element_size;
  };
  const Scratch turned(call, bytes_in(0, p));
  Bytes held = call.input().size;
  co_yield copy(call.input(), turned.slice(0, held));
  for (int distance = 1; distance < p; distance *= 2) {
    const int number = std::min(distance, p - distance);
    const Buffer arriving = turned.slice(held, bytes_in(me + distance, number));
    co_yield exchange(send(turned.slice(0, bytes_in(me, number)), wrap(me - distance, p)),
                      receive(arriving, wrap(me + distance, p)));
    held += arriving.size;
  }

  // Even blocks lie in a row, and so go back in two runs.
  Bytes at = 0;
  for (int done = 0; done < p;) {
    const int first = wrap(me + done, p);
    const int number = blocks.counts.empty() ? std::min(p - first, p - done) : 1;
    const Buffer target = call.outputs(first, number);
    co_yield copy(turned.slice(at, target.size), target);
    at += target.size;
    done += number;
  }
}

const Register registration{{Collective::allgather, "bruck", 2, bruck}, {Collective::allgatherv, "bruck", 2, bruck}};

}  // namespace
}  // namespace mpiemu::colls
