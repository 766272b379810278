// Reduce to rank 0 and broadcast from there. Cost: those of the two.

#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps reduce_and_bcast(const Call& call, std::string_view reduce_algorithm, std::string_view bcast_algorithm) {
  const Call reduce = call.inner(Collective::reduce, call.input(), call.rank == 0 ? call.output() : Buffer{});
  const Call bcast = call.inner(Collective::bcast, {}, call.output());
  if (reduce_algorithm.empty()) {
    co_yield reduce.select();
    co_yield bcast.select();
  } else {
    co_yield run(reduce_algorithm, reduce);
    co_yield run(bcast_algorithm, bcast);
  }
}

Steps basic_linear(const Call& call, Parameters) { return reduce_and_bcast(call, "linear", "basic_linear"); }
// The selector chooses each half.
Steps nonoverlapping(const Call& call, Parameters) { return reduce_and_bcast(call, {}, {}); }
// What Open MPI's non-blocking call does with short vectors.
Steps binomial(const Call& call, Parameters) { return reduce_and_bcast(call, "nbc_binomial", "binomial"); }

const Register registration{{Collective::allreduce, "basic_linear", 1, basic_linear},
                            {Collective::allreduce, "nonoverlapping", 2, nonoverlapping},
                            {Collective::allreduce, "binomial", 0, binomial}};

}  // namespace
}  // namespace mpiemu::colls
