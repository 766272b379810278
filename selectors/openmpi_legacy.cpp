// The fixed rules of Open MPI's tuned component before 4.1.

#include "selectors/components/components.hpp"
#include "selectors/rules/conditions.hpp"

namespace mpiemu::selectors {
namespace {

using enum Collective;

std::vector<ConditionalRule> legacy_rules() {
  return {
      {allgather, WHEN(p == 2), "two_proc"},
      {allgather, WHEN(total < 50000 and power_of_two), "recursive_doubling"},
      {allgather, WHEN(total < 50000), "bruck"},
      {allgather, WHEN(p % 2 == 1), "ring"},
      {allgather, otherwise, "neighbor"},
      {allgatherv, WHEN(p == 2), "two_proc"},
      {allgatherv, WHEN(total < 50000), "bruck"},
      {allgatherv, WHEN(p % 2 == 1), "ring"},
      {allgatherv, otherwise, "neighbor"},
      {allreduce, WHEN(total < 10000), "recursive_doubling"},
      {allreduce, WHEN(commutative and count > p and total <= p * M), "ring"},
      {allreduce, WHEN(commutative and count > p), "segmented_ring", {M}},
      {allreduce, otherwise, "nonoverlapping"},
      {alltoall, WHEN(p == 2), "two_proc"},
      {alltoall, WHEN(block < 200 and p > 12), "modified_bruck"},
      {alltoall, WHEN(block < 3000), "linear"},
      {alltoall, otherwise, "pairwise"},
      {alltoallv, always, "pairwise"},
      {barrier, WHEN(p == 2), "two_proc"},
      {barrier, WHEN(power_of_two), "recursive_doubling"},
      {barrier, otherwise, "bruck"},
      {bcast, WHEN(total < 2048 or count <= 1), "binomial"},
      {bcast, WHEN(total < 370728), "split_binary_tree", {K}},
      {bcast, WHEN(p < 1.6134e-6 * total + 2.1102), "pipeline", {128 * K}},
      {bcast, WHEN(p < 13), "split_binary_tree", {8 * K}},
      {bcast, WHEN(p < 2.3679e-6 * total + 1.1787), "pipeline", {64 * K}},
      {bcast, WHEN(p < 3.2118e-6 * total + 8.7936), "pipeline", {16 * K}},
      {bcast, otherwise, "pipeline", {8 * K}},
      {gather, WHEN(block > 92160), "linear_sync", {32 * K}},
      {gather, WHEN(block > 6000), "linear_sync", {K}},
      {gather, WHEN(p > 60 or (p > 10 and block < 1024)), "binomial"},
      {gather, otherwise, "basic_linear"},
      {reduce, WHEN(not commutative and p < 12 and total < 2048), "linear"},
      {reduce, WHEN(not commutative), "in-order_binary"},
      {reduce, WHEN(p < 8 and total < 512), "linear"},
      {reduce, WHEN((p < 8 and total < 20480) or total < 2048 or count <= 1), "binomial"},
      {reduce, WHEN(p > 0.6016 / 1024 * total + 1.3496), "binomial", {K}},
      {reduce, WHEN(p > 0.0410 / 1024 * total + 9.7128), "pipeline", {K}},
      {reduce, WHEN(p > 0.0422 / 1024 * total + 1.1614), "binary", {32 * K}},
      {reduce, WHEN(p > 0.0033 / 1024 * total + 1.6761), "pipeline", {32 * K}},
      {reduce, otherwise, "pipeline", {64 * K}},
      {reduce_scatter, WHEN(not commutative), "non-overlapping"},
      {reduce_scatter, WHEN(total <= 12 * K), "recursive_halving"},
      {reduce_scatter, WHEN(total <= 256 * K and power_of_two), "recursive_halving"},
      {reduce_scatter, WHEN(p >= 0.0012 * total + 8.0), "recursive_halving"},
      {reduce_scatter, otherwise, "ring"},
      {reduce_scatter_block, always, "basic_linear"},
      {scatter, WHEN(p > 10 and block < 300), "binomial"},
      {scatter, otherwise, "basic_linear"},
  };
}

template <int major, int minor>
void build(Setup& setup) {
  std::vector<ConditionalRule> rules;
  setup.open_mpi = {{major, minor}};
  if (setup.open_mpi->name() == "1.6") rules = {{reduce_scatter, WHEN(has_empty_block), "non-overlapping"}};
  if (setup.open_mpi->name() == "1.10") {
    rules = {{alltoall, WHEN(block < 1000 and p > 12), "modified_bruck"},
             {alltoall, WHEN(block >= 2000 and p > 2), "pairwise"}};
  }
  std::ranges::copy(legacy_rules(), std::back_inserter(rules));
  add_basic(setup);
  add_libnbc(setup);
  setup.components.push_back(
      component_of("tuned", 30, first_that_holds("coll/tuned's fixed rules", Calls::blocking, rules)));
}

const RegisterSelector legacy({"openmpi-legacy", "Open MPI 4.0, whose fixed rules go back to 1.8", build<4, 0>});
const RegisterSelector of_3_1({"openmpi-3.1", "Open MPI 3.0 and 3.1", build<3, 1>});
const RegisterSelector of_2_1({"openmpi-2.1", "Open MPI 1.8, 2.0 and 2.1", build<2, 1>});
const RegisterSelector of_1_10({"openmpi-1.10", "Open MPI 1.10", build<1, 10>});
const RegisterSelector of_1_6({"openmpi-1.6", "Open MPI 1.6", build<1, 6>});

}  // namespace
}  // namespace mpiemu::selectors
