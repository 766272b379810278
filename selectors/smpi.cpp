// The default collectives of SimGrid's SMPI. Most post all their messages at once.

#include "selectors/rules/conditions.hpp"
#include "selectors/selector.hpp"

namespace mpiemu::selectors {
namespace {

void build(Setup& setup) {
  using enum Collective;
  // Its alltoall goes by these rules.
  setup.include("openmpi-4.1");
  std::vector<ConditionalRule> rules = {
      {allgather, always, "direct"},
      {allgatherv, always, "direct"},
      {allreduce, always, "nonoverlapping"},
      {alltoall, WHEN(not blocking), "linear"},
      {alltoallv, always, "basic_linear"},
      {barrier, always, "linear"},
      {bcast, WHEN(blocking), "mpich_binomial"},
      {bcast, otherwise, "basic_linear"},
      {exscan, always, "direct"},
      {gather, always, "direct"},
      {gatherv, always, "direct"},
      {reduce, WHEN(commutative), "direct"},
      {reduce, otherwise, "linear"},
      {reduce_scatter, WHEN(has_equal_blocks), "non-overlapping"},
      {reduce_scatter, WHEN(commutative and total > 512 * K * element), "pairwise"},
      {reduce_scatter, otherwise, "recursive_doubling"},
      {reduce_scatter_block, always, "basic_linear"},
      {scan, always, "direct"},
      {scatter, always, "linear_nb"},
      {scatterv, always, "direct"},
  };
  setup.components.push_back(component_of("smpi", 40, first_that_holds("SMPI's defaults", Calls::all, rules)));
}

const RegisterSelector registration({"smpi", "SimGrid's SMPI without a selector of its own", build});

}  // namespace
}  // namespace mpiemu::selectors
