// Linear with a go-ahead: the root asks each rank in turn, and moves on once a first segment has come.
// Cost: (p - 1) * (2 * latency + block / bandwidth). No block arrives unexpected, which suits large ones.

#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps linear_sync(const Call& call, Parameters parameters) {
  const Bytes block = call.input().size;
  const Bytes first = segment_length(block, call.element_size(), parameters.segsize);
  if (!call.is_root()) {
    co_yield receive({}, call.root());
    co_yield send(call.input().slice(0, first), call.root());
    co_yield send(call.input().slice(first, block - first), call.root());
    co_return;
  }
  for (int peer = 0; peer < call.size; ++peer) {
    if (peer == call.rank) continue;
    co_yield start(receive(call.output(peer).slice(0, first), peer), 0);
    co_yield send({}, peer);
    co_yield start(receive(call.output(peer).slice(first, block - first), peer), 1);
    co_yield wait(0);
  }
  co_yield copy(call.input(), call.output(call.rank));
  co_yield wait();
}

const Register registration{{Collective::gather, "linear_sync", 3, linear_sync, {}, Takes::segsize}};

}  // namespace
}  // namespace mpiemu::colls
