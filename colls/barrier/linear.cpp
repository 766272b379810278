// Linear: everyone reports to rank 0, which then releases them one by one.
// Cost: 2 * latency, and 2 (p - 1) messages at rank 0. Best for a few ranks.

#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps linear(const Call& call, Parameters) {
  if (call.rank != 0) {
    co_yield send({}, 0);
    co_yield receive({}, 0);
    co_return;
  }
  for (int peer = 1; peer < call.size; ++peer) co_yield start(receive({}, peer));
  co_yield wait();
  for (int peer = 1; peer < call.size; ++peer) co_yield send({}, peer);
}

const Register registration{{Collective::barrier, "linear", 1, linear}};

}  // namespace
}  // namespace mpiemu::colls
