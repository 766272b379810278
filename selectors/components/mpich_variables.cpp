// MPICH's variables that force an algorithm. Where one cannot serve a call, MPICH chooses as it otherwise would.

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

#include "selectors/components/components.hpp"
#include "selectors/rules/conditions.hpp"

namespace mpiemu::selectors {
namespace {

struct MpichAlgorithm {
  std::vector<Collective> collectives;
  std::vector<std::string_view> names;  // of the non-blocking one, after "sched_"
  std::string_view ours;
  Condition condition = always;
};

std::vector<MpichAlgorithm> mpich_algorithms() {
  using enum Collective;
  return {
      {{allgather, allgatherv}, {"brucks"}, "bruck"},
      {{allgather, allgatherv}, {"recursive_doubling"}, "recursive_doubling", WHEN(power_of_two)},
      {{allgather, allgatherv}, {"ring"}, "ring"},
      {{allreduce, exscan, scan}, {"recursive_doubling"}, "recursive_doubling"},
      {{allreduce},
       {"reduce_scatter_allgather"},
       "reduce_scatter_allgather",
       WHEN(halves_evenly and not user_operation)},
      {{allreduce, reduce}, {"smp"}, "two_level", WHEN(commutative)},
      {{alltoall}, {"brucks"}, "modified_bruck", WHEN(not in_place)},
      {{alltoall}, {"pairwise"}, "pairwise_xor", WHEN(not in_place)},
      {{alltoall, alltoallv, alltoallw}, {"pairwise_sendrecv_replace", "inplace"}, "in_place", WHEN(in_place)},
      {{alltoall, alltoallv, alltoallw},
       {"scattered", "permuted_sendrecv", "blocked"},
       "scattered",
       WHEN(not in_place)},
      {{barrier}, {"dissemination", "recursive_doubling"}, "bruck"},
      {{barrier, bcast, scan}, {"smp"}, "two_level"},
      {{bcast, reduce}, {"binomial"}, "mpich_binomial"},
      {{bcast}, {"scatter_recursive_doubling_allgather"}, "scatter_recursive_doubling_allgather"},
      {{bcast}, {"scatter_ring_allgather"}, "scatter_ring_allgather"},
      {{gather, scatter}, {"binomial"}, "binomial"},
      {{gatherv, scatterv}, {"linear"}, "linear"},
      {{reduce}, {"reduce_scatter_gather"}, "reduce_scatter_gather", WHEN(halves_evenly and not user_operation)},
      {{reduce_scatter, reduce_scatter_block},
       {"noncommutative"},
       "butterfly",
       WHEN(has_equal_blocks and power_of_two)},
      {{reduce_scatter, reduce_scatter_block}, {"pairwise"}, "pairwise", WHEN(commutative)},
      {{reduce_scatter, reduce_scatter_block}, {"recursive_doubling"}, "recursive_doubling"},
      {{reduce_scatter, reduce_scatter_block}, {"recursive_halving"}, "recursive_halving", WHEN(commutative)},
  };
}

void add_variable(Setup& setup, Function function, const std::string& variable, const std::string& value) {
  std::string name = boost::to_lower_copy(value);
  if (name.starts_with("sched_")) name.erase(0, 6);
  setup.variables_taken[variable] = name == "auto";
  if (name == "auto") return;
  for (const MpichAlgorithm& each : mpich_algorithms()) {
    if (std::ranges::count(each.collectives, function.collective) == 0 || std::ranges::count(each.names, name) == 0)
      continue;
    const Rules rules =
        first_that_holds("forced by " + variable, function.blocking ? Calls::blocking : Calls::non_blocking,
                         {{function.collective, each.condition, each.ours}});
    setup.components.push_back(component_of("mpich", 25, rules));
    setup.variables_taken[variable] = true;
    if (each.condition.text != always.text)
      setup.notes.insert(fmt::format("as in MPICH, {} applies only if {}", variable, each.condition.text));
    return;
  }
  setup.notes.insert(
      fmt::format("{} has no effect, since {} has no algorithm '{}' here", variable, function.name(), value));
}

}  // namespace

void add_mpich_variables(Setup& setup) {
  for (std::size_t number = 0; number < Function::total; ++number) {
    const Function function = Function::with_index(number);
    for (const char* prefix : {"MPIR_CVAR_", "MPIR_PARAM_", "MPICH_"}) {
      const auto found = setup.environment.find(prefix + boost::to_upper_copy(function.name()) + "_INTRA_ALGORITHM");
      if (found == setup.environment.end()) continue;
      add_variable(setup, function, found->first, found->second);
      break;
    }
  }
}

}  // namespace mpiemu::selectors
