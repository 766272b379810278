// Linear with a window: at most max_requests sends and as many receives are open at once.
// Cost: as linear, which it equals without a limit. The window spares the receivers' buffers.

#include <algorithm>

#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps linear_sync(const Call& call, Parameters parameters) {
  constexpr int receives = 0;
  constexpr int sends = 1;
  const auto [me, p] = call.position();
  const int window = parameters.max_requests > 0 ? std::min(parameters.max_requests, p - 1) : p - 1;
  const auto in = [&](int step) {
    const int peer = wrap(call.rank + step, call.size);
    return start(receive(call.output(peer), peer), receives);
  };
  const auto out = [&](int step) {
    const int peer = wrap(call.rank - step, call.size);
    return start(send(call.input(peer), peer), sends);
  };
  co_yield copy(call.input(me), call.output(me));
  for (int step = 1; step <= window; ++step) co_yield in(step);
  for (int step = 1; step <= window; ++step) co_yield out(step);
  for (int step = window + 1; step < p; ++step) {
    co_yield wait(receives, window - 1);
    co_yield in(step);
    co_yield wait(sends, window - 1);
    co_yield out(step);
  }
  co_yield wait();
}

const Register registration{{Collective::alltoall, "linear_sync", 4, linear_sync}};

}  // namespace
}  // namespace mpiemu::colls
