// The rules of MPICH 4.0.2's generic tuning tree, for blocking and non-blocking calls alike.

#include "selectors/components/components.hpp"
#include "selectors/rules/conditions.hpp"

namespace mpiemu::selectors {
namespace {

void build(Setup& setup) {
  using enum Collective;
  std::vector<ConditionalRule> rules = {
      {allreduce, WHEN(total <= 8 or user_operation or not halves_evenly), "recursive_doubling"},
      {allreduce, otherwise, "reduce_scatter_allgather"},
      {alltoall, WHEN(in_place), "in_place"},
      {alltoall, WHEN(p >= 8 and block <= 256), "modified_bruck"},
      {alltoall, WHEN(block <= 32 * K), "scattered"},
      {alltoall, WHEN(power_of_two), "pairwise_xor"},
      {alltoall, otherwise, "pairwise"},
      {barrier, always, "bruck"},
      {bcast, WHEN(p < 8 or total <= 12 * K), "mpich_binomial"},
      {bcast, WHEN(power_of_two and total <= 512 * K), "scatter_recursive_doubling_allgather"},
      {bcast, otherwise, "scatter_ring_allgather"},
      {exscan, always, "recursive_doubling"},
      {gather, always, "binomial"},
      {gatherv, always, "linear"},
      {reduce, WHEN(total <= 2 * K or user_operation or not halves_evenly), "mpich_binomial"},
      {reduce, otherwise, "reduce_scatter_gather"},
      {scan, always, "two_level"},
      {scatter, always, "binomial"},
      {scatterv, always, "linear"},
  };
  for (const Collective each : {allgather, allgatherv}) {
    rules.push_back({each, WHEN(power_of_two and total < 512 * K), "recursive_doubling"});
    rules.push_back({each, WHEN(not power_of_two and total < 80 * K), "bruck"});
    rules.push_back({each, otherwise, "ring"});
  }
  for (const Collective each : {alltoallv, alltoallw}) {
    rules.push_back({each, WHEN(in_place), "in_place"});
    rules.push_back({each, otherwise, "scattered"});
  }
  for (const Collective each : {reduce_scatter, reduce_scatter_block}) {
    rules.push_back({each, WHEN(commutative and total < 512 * K), "recursive_halving"});
    rules.push_back({each, WHEN(commutative), "pairwise"});
    rules.push_back({each, WHEN(has_equal_blocks and power_of_two), "butterfly"});
    rules.push_back({each, otherwise, "recursive_doubling"});
  }
  setup.components.push_back(component_of("mpich", 10, first_that_holds("MPICH's generic rules", Calls::all, rules)));
  add_mpich_variables(setup);
}

const RegisterSelector registration({"mpich", "MPICH 4.0's generic rules", build});

}  // namespace
}  // namespace mpiemu::selectors
