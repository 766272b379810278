// Bruck, or dissemination: signal a rank twice as far up in each round, and hear from one as far down.
// Cost: ceil(log p) * latency, for any number of ranks.

#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps bruck(const Call& call, Parameters) {
  const auto [me, p] = call.position();
  for (int distance = 1; distance < p; distance *= 2) {
    co_yield exchange(send({}, wrap(me + distance, p)), receive({}, wrap(me - distance, p)));
  }
}

const Register registration{{Collective::barrier, "bruck", 4, bruck}};

}  // namespace
}  // namespace mpiemu::colls
