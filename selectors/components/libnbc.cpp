// The rules of Open MPI 4.1.4's libnbc.

#include "selectors/components/components.hpp"
#include "selectors/rules/conditions.hpp"

namespace mpiemu::selectors {

void add_libnbc(Setup& setup) {
  using enum Collective;
  std::vector<ConditionalRule> rules = {
      {allgather, always, "direct"},
      {allgatherv, always, "direct"},
      {allreduce, WHEN(p < 4 or total < 64 * K or not commutative or in_place), "binomial"},
      {allreduce, WHEN(halves_evenly), "rabenseifner"},
      {allreduce, otherwise, "ring"},
      {alltoall, always, "direct"},
      {alltoallv, always, "direct"},
      {alltoallw, always, "direct"},
      {barrier, always, "bruck"},
      {bcast, WHEN(p <= 4), "basic_linear"},
      {exscan, always, "linear"},
      {gather, always, "direct"},
      {gatherv, always, "direct"},
      {reduce, WHEN(commutative and p > 2 and halves_evenly), "rabenseifner"},
      {reduce, WHEN(p > 4 or total < 64 * K or not commutative), "nbc_binomial"},
      {reduce, otherwise, "nbc_chain", {8 * K}},
      {reduce_scatter, always, "binomial"},
      {reduce_scatter_block, always, "binomial"},
      {scan, always, "linear"},
      {scatter, always, "linear_nb"},
      {scatterv, always, "direct"},
  };
  if (!setup.mca.flag("coll_libnbc_ibcast_skip_dt_decision", true)) {
    rules.push_back({bcast, WHEN(total >= 512 * K), "nbc_chain", {32 * K}});
    rules.push_back({bcast, WHEN(total >= 64 * K), "nbc_chain", {8 * K}});
  }
  rules.push_back({bcast, otherwise, "nbc_binomial"});
  setup.components.push_back(component_of("libnbc", 10, first_that_holds("coll/libnbc", Calls::non_blocking, rules)));
}

}  // namespace mpiemu::selectors
