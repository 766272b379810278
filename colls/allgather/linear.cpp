// Gather to rank 0 and broadcast from there, each with the algorithm that the selector chooses.
// Cost: those of the two. The broadcast carries all p blocks.

#include "colls/parts/dense.hpp"
#include "colls/toolkit.hpp"

namespace mpiemu::colls {
namespace {

Steps linear(const Call& call, Parameters) {
  const bool uneven = call.arguments.collective == Collective::allgatherv;
  Call gather = call;
  gather.nested = true;
  gather.arguments.collective = uneven ? Collective::gatherv : Collective::gather;
  if (call.arguments.in_place && call.rank != 0) gather.arguments.in_place = false;
  co_yield gather.select();

  Call bcast = call.inner(Collective::bcast, {}, call.outputs(0, call.size));
  if (uneven) {
    // Open MPI describes uneven blocks as one element, which no broadcast can then cut.
    bcast.arguments.output.element_size = bcast.output().size;
    bcast.arguments.output.count = 1;
  }
  co_yield bcast.select();
}

const Register registration{{Collective::allgather, "linear", 1, linear},
                            {Collective::allgatherv, "default", 1, densely<linear>}};

}  // namespace
}  // namespace mpiemu::colls
