// The fixed rules of Open MPI's tuned component, which are the same from 4.1.0 to 5.0.10.

#include <fmt/core.h>

#include "selectors/components/components.hpp"
#include "selectors/rules/sizes.hpp"
#include "selectors/rules/table.hpp"

namespace mpiemu::selectors {
namespace {

using enum Collective;

struct Band {
  struct Step {
    Bytes from_size;
    int algorithm;
  };
  Collective collective;
  int from_ranks;
  std::vector<Step> steps;
};

// clang-format off
const std::vector<Band> commutative_bands = {
    {allgather, 2, {{0, 6}}},
    {allgather, 3, {{0, 3}}},
    {allgather, 32, {{0, 3}, {K, 5}, {64 * K, 4}}},
    {allgather, 64, {{0, 3}, {512, 5}, {64 * K, 4}}},
    {allgather, 128, {{0, 3}, {512, 5}, {128 * K, 4}, {512 * K, 5}, {M, 4}}},
    {allgather, 256, {{0, 3}, {32, 2}, {128, 3}, {K, 5}, {128 * K, 4}, {512 * K, 5}, {M, 4}}},
    {allgather, 512, {{0, 3}, {64, 2}, {256, 3}, {2 * K, 5}}},
    {allgather, 1024, {{0, 3}, {4, 2}, {8, 3}, {16, 2}, {32, 3}, {256, 2}, {512, 3}, {4 * K, 5}}},
    {allgather, 2048, {{0, 2}, {32, 3}, {128, 2}, {512, 3}, {4 * K, 5}}},
    {allgather, 4096, {{0, 3}, {2, 2}, {8, 3}, {16, 2}, {512, 3}, {4 * K, 5}}},
    {allgatherv, 2, {{0, 3}, {2 * K, 5}, {4 * K, 3}, {8 * K, 5}}},
    {allgatherv, 3, {{0, 1}, {256, 4}, {4 * K, 3}, {8 * K, 4}, {16 * K, 2}, {256 * K, 4}}},
    {allgatherv, 8, {{0, 1}, {K, 2}}},
    {allgatherv, 16, {{0, 1}, {128, 2}, {256 * K, 3}}},
    {allgatherv, 32, {{0, 1}, {256, 2}, {8 * K, 3}}},
    {allgatherv, 64, {{0, 1}, {256, 2}, {4 * K, 3}}},
    {allgatherv, 128, {{0, 2}, {K, 4}, {64 * K, 3}}},
    {allgatherv, 256, {{0, 2}, {K, 3}}},
    {allgatherv, 512, {{0, 2}, {512, 1}, {K, 2}, {4 * K, 4}, {M, 3}}},
    {allgatherv, 1024, {{0, 2}, {4 * K, 4}}},
    {allreduce, 2, {{0, 4}, {8, 3}, {4 * K, 4}, {8 * K, 3}, {16 * K, 4}, {64 * K, 5}, {256 * K, 6}}},
    {allreduce, 4, {{0, 4}, {16, 3}, {8 * K, 6}}},
    {allreduce, 8, {{0, 3}, {8 * K, 6}}},
    {allreduce, 16, {{0, 5}, {64, 3}, {4 * K, 6}}},
    {allreduce, 32, {{0, 5}, {128, 6}}},
    {allreduce, 64, {{0, 3}, {256 * K, 6}}},
    {allreduce, 128, {{0, 2}, {128 * K, 3}, {256 * K, 6}}},
    {allreduce, 256, {{0, 2}, {4 * K, 6}}},
    {allreduce, 512, {{0, 2}, {2 * K, 3}, {16 * K, 6}}},
    {allreduce, 2048, {{0, 2}, {2 * K, 5}, {4 * K, 3}, {16 * K, 6}}},
    {allreduce, 4096, {{0, 2}, {2 * K, 5}, {16 * K, 3}, {32 * K, 6}}},
    {alltoall, 2, {{0, 2}, {2, 5}, {4, 2}, {16, 5}, {64, 2}, {256, 5}, {4 * K, 2}, {32 * K, 4}, {256 * K, 5}, {M, 2}}},
    {alltoall, 3, {{0, 4}, {8 * K, 1}, {16 * K, 4}, {64 * K, 1}, {512 * K, 2}, {M, 1}}},
    {alltoall, 8, {{0, 4}, {256 * K, 1}}},
    {alltoall, 16, {{0, 4}, {4, 3}, {512, 4}, {8 * K, 1}, {32 * K, 4}, {256 * K, 1}, {512 * K, 4}}},
    {alltoall, 32, {{0, 3}, {512, 1}, {512 * K, 4}}},
    {alltoall, 64, {{0, 3}, {K, 1}, {2 * K, 4}, {4 * K, 1}, {256 * K, 2}}},
    {alltoall, 128, {{0, 3}, {K, 4}, {2 * K, 1}, {256 * K, 2}}},
    {alltoall, 256, {{0, 3}, {K, 4}, {8 * K, 1}, {32 * K, 2}}},
    {alltoall, 512, {{0, 3}, {512, 4}, {8 * K, 1}, {16 * K, 4}, {128 * K, 1}, {256 * K, 2}}},
    {alltoall, 1024, {{0, 3}, {512, 4}, {K, 1}, {2 * K, 4}, {16 * K, 1}, {256 * K, 4}}},
    {alltoall, 2048, {{0, 3}, {K, 4}, {4 * K, 1}, {8 * K, 4}, {128 * K, 1}}},
    {alltoall, 4096, {{0, 3}, {2 * K, 4}, {8 * K, 1}, {16 * K, 4}, {32 * K, 1}, {64 * K, 4}}},
    {alltoallv, 2, {{0, 2}}},
    {alltoallv, 4, {{0, 1}}},
    {alltoallv, 64, {{0, 2}}},
    {alltoallv, 128, {{0, 1}}},
    {alltoallv, 256, {{0, 2}}},
    {alltoallv, 1024, {{0, 1}}},
    {barrier, 2, {{0, 3}}},
    {barrier, 4, {{0, 1}}},
    {barrier, 8, {{0, 3}}},
    {barrier, 64, {{0, 4}}},
    {barrier, 256, {{0, 6}}},
    {barrier, 512, {{0, 4}}},
    {barrier, 1024, {{0, 6}}},
    {barrier, 4096, {{0, 4}}},
    {bcast, 2, {{0, 3}, {32, 5}, {256, 3}, {512, 7}, {K, 1}, {32 * K, 5}, {128 * K, 2}, {256 * K, 1}, {512 * K, 6}, {M, 5}}},
    {bcast, 4, {{0, 5}, {64, 6}, {128, 5}, {2 * K, 6}, {8 * K, 1}, {M, 2}}},
    {bcast, 8, {{0, 7}, {8, 5}, {64, 7}, {4 * K, 5}, {16 * K, 6}, {32 * K, 1}}},
    {bcast, 16, {{0, 7}, {4 * K, 6}, {M, 8}}},
    {bcast, 32, {{0, 6}, {2 * K, 7}}},
    {bcast, 64, {{0, 7}}},
    {bcast, 128, {{0, 6}, {2, 5}, {16 * K, 1}, {32 * K, 5}, {64 * K, 7}}},
    {bcast, 256, {{0, 7}, {16 * K, 4}, {32 * K, 7}}},
    {bcast, 1024, {{0, 7}, {512 * K, 8}}},
    {bcast, 2048, {{0, 7}, {256 * K, 8}}},
    {bcast, 4096, {{0, 7}, {8 * K, 5}, {16 * K, 7}, {256 * K, 8}}},
    {gather, 2, {{0, 3}, {2, 1}, {4, 2}, {32 * K, 1}, {64 * K, 2}, {128 * K, 3}}},
    {gather, 4, {{0, 2}, {K, 1}, {8 * K, 2}, {32 * K, 1}, {256 * K, 3}}},
    {gather, 8, {{0, 2}}},
    {gather, 256, {{0, 2}, {2 * K, 1}, {8 * K, 2}}},
    {gather, 512, {{0, 2}}},
    {reduce, 2, {{0, 7}, {8, 4}, {16, 3}, {32, 1}, {256 * K, 3}, {512 * K, 2}, {M, 3}}},
    {reduce, 4, {{0, 4}, {4 * K, 2}, {64 * K, 5}, {256 * K, 1}, {512 * K, 5}, {M, 1}}},
    {reduce, 8, {{0, 4}, {8 * K, 5}}},
    {reduce, 16, {{0, 4}, {4 * K, 5}}},
    {reduce, 32, {{0, 5}}},
    {reduce, 256, {{0, 5}, {8 * K, 6}, {16 * K, 5}}},
    {reduce, 512, {{0, 5}}},
    {reduce, 2048, {{0, 5}, {512, 6}, {K, 5}, {8 * K, 6}, {16 * K, 5}}},
    {reduce, 4096, {{0, 5}, {16, 6}, {32, 5}, {K, 6}, {2 * K, 5}, {8 * K, 6}, {16 * K, 5}}},
    {reduce_scatter, 2, {{0, 3}, {64 * K, 4}, {128 * K, 3}}},
    {reduce_scatter, 4, {{0, 1}, {8, 2}, {256 * K, 3}}},
    {reduce_scatter, 8, {{0, 2}, {256 * K, 3}}},
    {reduce_scatter, 32, {{0, 1}, {64, 2}, {2 * K, 4}, {512 * K, 3}}},
    {reduce_scatter, 64, {{0, 1}, {256, 2}, {512, 4}, {2 * K, 2}, {4 * K, 4}}},
    {reduce_scatter, 128, {{0, 1}, {256, 2}, {512, 4}}},
    {reduce_scatter, 256, {{0, 1}, {256, 2}, {K, 4}}},
    {reduce_scatter, 512, {{0, 1}, {512, 2}, {2 * K, 4}, {8 * K, 2}, {16 * K, 4}}},
    {reduce_scatter, 1024, {{0, 1}, {512, 2}, {4 * K, 4}, {16 * K, 2}, {32 * K, 4}}},
    {reduce_scatter, 2048, {{0, 1}, {512, 2}, {4 * K, 4}}},
    {reduce_scatter, 4096, {{0, 1}, {K, 2}, {8 * K, 4}}},
    {reduce_scatter_block, 2, {{0, 2}, {4, 4}, {8, 3}, {16, 4}, {128, 3}, {256, 4}, {4 * K, 3}, {8 * K, 4}, {128 * K, 1}}},
    {reduce_scatter_block, 4, {{0, 3}, {8, 2}, {32, 4}, {256, 3}, {8 * K, 4}, {16 * K, 3}, {M, 1}}},
    {reduce_scatter_block, 8, {{0, 1}, {4, 3}, {32, 4}, {128, 3}, {512 * K, 1}, {4 * M, 4}}},
    {reduce_scatter_block, 16, {{0, 1}, {32, 3}, {512 * K, 1}, {2 * M, 3}, {4 * M, 4}}},
    {reduce_scatter_block, 32, {{0, 3}, {4, 1}, {16, 4}, {64 * K, 1}, {256 * K, 4}}},
    {scatter, 2, {{0, 3}, {2, 1}, {128 * K, 3}, {256 * K, 1}}},
    {scatter, 4, {{0, 2}, {2 * K, 1}, {4 * K, 2}, {8 * K, 1}, {32 * K, 3}, {M, 1}}},
    {scatter, 8, {{0, 2}, {16 * K, 3}, {M, 1}}},
    {scatter, 16, {{0, 2}, {16 * K, 1}, {32 * K, 3}}},
    {scatter, 32, {{0, 2}, {512, 3}, {8 * K, 2}, {16 * K, 3}}},
    {scatter, 64, {{0, 2}, {512, 3}}},
};

const std::vector<Band> non_commutative_bands = {
    {allreduce, 2, {{0, 3}, {128 * K, 1}}},
    {allreduce, 4, {{0, 3}}},
    {allreduce, 8, {{0, 3}, {M, 2}}},
    {allreduce, 16, {{0, 3}}},
    {allreduce, 128, {{0, 2}, {128 * K, 3}, {512 * K, 2}}},
    {allreduce, 256, {{0, 2}, {4 * K, 3}, {512 * K, 2}}},
    {allreduce, 512, {{0, 2}, {2 * K, 3}}},
    {reduce, 2, {{0, 6}, {8, 1}}},
    {reduce, 4, {{0, 1}}},
    {reduce, 8, {{0, 6}, {K, 1}, {8 * K, 6}, {16 * K, 1}, {256 * K, 6}}},
    {reduce, 16, {{0, 6}}},
    {reduce, 128, {{0, 6}, {512, 1}, {K, 6}}},
    {reduce, 256, {{0, 6}}},
    {reduce_scatter, 2, {{0, 1}}},
    {reduce_scatter_block, 2, {{0, 1}}},
};
// clang-format on

RuleTable table_of(const std::vector<Band>& bands, std::string_view qualifier) {
  RuleTable table;
  for (const Band& band : bands) {
    std::vector<RuleTable::Rule>& rules =
        table.of(band.collective).emplace_back(RuleTable::Band{{band.from_ranks}}).rules;
    for (const auto [from_size, id] : band.steps) {
      const colls::Algorithm* algorithm = &colls::find_algorithm(band.collective, std::to_string(id));
      rules.push_back({{from_size}, algorithm, {.fanout = algorithm->name == "knomial" ? 4 : 0}});
    }
  }
  table.close_ranges();
  for (std::vector<RuleTable::Band>& list : table.bands) {
    for (RuleTable::Band& band : list) {
      const std::string ranks = band.ranks.text("ranks");
      for (RuleTable::Rule& rule : band.rules) {
        rule.reason = fmt::format("coll/tuned's fixed rules: {}{}, {}", qualifier, ranks, rule.sizes.text("bytes"));
      }
    }
  }
  return table;
}

Bytes size_tested(const colls::Call& call) {
  const CollectiveArguments& arguments = call.arguments;
  // Open MPI goes by the send count even where MPI says to ignore it.
  if (arguments.collective == allgather && arguments.in_place && !call.nested)
    return arguments.ignored_count * call.element_size();
  return arguments.collective == reduce_scatter ? total_size(call) : block_size(call);
}

std::optional<Decision> fixed_rules(const colls::Call& call) {
  static const RuleTable commutative = table_of(commutative_bands, "");
  static const RuleTable non_commutative = table_of(non_commutative_bands, "not commutative, ");
  if (!call.arguments.blocking) return std::nullopt;
  const bool keeps_order = !call.arguments.commutative && !non_commutative.of(call.arguments.collective).empty();
  return (keeps_order ? non_commutative : commutative).look_up(call, size_tested(call));
}

void build(Setup& setup) {
  add_han(setup, 0);
  add_basic(setup);
  add_libnbc(setup);
  setup.components.push_back(component_of("tuned", 30, fixed_rules));
  setup.open_mpi = {{4, 1}};
}

void build_4_1_8(Setup& setup) {
  build(setup);
  setup.open_mpi = {{4, 1, 8}};
}

const RegisterSelector registration({"openmpi-4.1", "Open MPI 4.1.0 to 4.1.7", build});
const RegisterSelector later({"openmpi-4.1.8", "The same, but it reads rules files of version 2", build_4_1_8});

}  // namespace
}  // namespace mpiemu::selectors
