#include "selectors/components/components.hpp"
#include "selectors/rules/conditions.hpp"

namespace mpiemu::selectors {

void add_basic(Setup& setup) {
  using enum Collective;
  const std::vector<ConditionalRule> rules = {
      {allgather, always, "linear"},
      {allgatherv, always, "default"},
      {allreduce, always, "basic_linear"},
      {alltoall, always, "linear"},
      {alltoallv, always, "basic_linear"},
      {alltoallw, always, "direct"},
      {barrier, WHEN(p <= 4), "linear"},
      {barrier, otherwise, "tree"},
      {bcast, WHEN(p <= 4), "basic_linear"},
      {bcast, otherwise, "binomial"},
      {exscan, always, "linear"},
      {gather, always, "basic_linear"},
      {gatherv, always, "linear"},
      {reduce, WHEN(p <= 4 or not commutative), "linear"},
      {reduce, otherwise, "binomial"},
      {reduce_scatter, WHEN(commutative and total < 8 * M), "recursive_halving"},
      {reduce_scatter, otherwise, "non-overlapping"},
      {reduce_scatter_block, always, "basic_linear"},
      {scan, always, "linear"},
      {scatter, always, "basic_linear"},
      {scatterv, always, "linear"},
  };
  setup.components.push_back(component_of("basic", 10, first_that_holds("coll/basic", Calls::blocking, rules)));
}

}  // namespace mpiemu::selectors
