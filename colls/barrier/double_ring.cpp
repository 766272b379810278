// Double ring: a token goes round once to see that all have arrived, and once more to release them.
// Cost: 2 p * latency.

#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps double_ring(const Call& call, Parameters) {
  const auto [me, p] = call.position();
  for (const bool releases : {false, true}) {
    Step pass = send({}, wrap(me + 1, p));
    pass.synchronous = releases;
    if (me != 0) co_yield receive({}, me - 1);
    co_yield pass;
    if (me == 0) co_yield receive({}, p - 1);
  }
}

const Register registration{{Collective::barrier, "double_ring", 2, double_ring}};

}  // namespace
}  // namespace mpiemu::colls
