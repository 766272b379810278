#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "base/units.hpp"

namespace mpiemu {

// Numbered as in Open MPI's rules files.
enum class Collective : std::uint8_t {
  allgather,
  allgatherv,
  allreduce,
  alltoall,
  alltoallv,
  alltoallw,
  barrier,
  bcast,
  exscan,
  gather,
  gatherv,
  reduce,
  reduce_scatter,
  reduce_scatter_block,
  scan,
  scatter,
  scatterv,
};

inline constexpr std::array<std::string_view, 17> collective_names = {
    "allgather", "allgatherv", "allreduce", "alltoall", "alltoallv", "alltoallw",      "barrier",
    "bcast",     "exscan",     "gather",    "gatherv",  "reduce",    "reduce_scatter", "reduce_scatter_block",
    "scan",      "scatter",    "scatterv"};

constexpr std::string_view name_of(Collective collective) {
  return collective_names[static_cast<std::size_t>(collective)];
}

constexpr bool has_equal_blocks(Collective collective) {
  using enum Collective;
  return collective != allgatherv && collective != alltoallv && collective != alltoallw && collective != gatherv &&
         collective != scatterv && collective != reduce_scatter;
}

// Throws Error, with a suggestion, for an unknown name.
Collective collective_named(std::string_view name);

// Where a buffer lies: in a rank's memory, in the simulator's, or nowhere when only time matters.
enum class Space : std::uint8_t { none, rank, scratch };

// One buffer of a collective call. Its elements are packed: the MPI library has removed any holes.
struct Blocks {
  Space space = Space::none;
  Address address = 0;
  Bytes element_size = 1;
  Count count = 0;                 // elements in each block, unless `counts` is given
  std::span<const Count> counts;   // elements in each rank's block
  std::span<const Count> offsets;  // where each rank's block starts, in elements; given whenever `counts` is
};

// The arguments of one rank's collective call, in one form for all collectives:
//
//   collective              input                    output
//   barrier                 -                        -
//   bcast                   -                        one block, on the root too
//   reduce                  one block                one block on the root
//   allreduce, (ex)scan     one block                one block
//   gather(v)               one block                a block per rank on the root
//   scatter(v)              a block per rank on root one block
//   allgather(v)            one block                a block per rank
//   alltoall(v, w)          a block per rank         a block per rank (alltoallw counts in bytes)
//   reduce_scatter(_block)  a block per rank         one block
//
// A buffer that MPI ignores on this rank has Space::none, and the element size and count of the other buffer.
// In place, the buffer given as MPI_IN_PLACE describes the memory that stands for it: the rank's own block of the other
// buffer in gathers and scatters, and otherwise the same address as the output.
struct CollectiveArguments {
  Collective collective = Collective::barrier;
  Blocks input;
  Blocks output;
  Count ignored_count = 0;  // the send count given with MPI_IN_PLACE, which some libraries look at
  int root = 0;
  bool in_place = false;
  bool blocking = true;
  bool commutative = true;
  bool user_operation = false;
  // Not 0 on an inter-communicator, whose ranks are those of both groups: the first rank of the second. A block per
  // rank is then one for each of the other group, and the root is negative for those who take no part.
  int boundary = 0;
};

// A call that a plugin's algorithm has served, so that it can be checked.
struct PluginCall {
  std::string function;
  std::string algorithm;  // as --algorithm takes it
  int ranks = 0;
  Count count = 0;
  Bytes element_size = 1;
  int root = 0;

  friend auto operator<=>(const PluginCall&, const PluginCall&) = default;
};

inline constexpr std::size_t most_plugin_calls = 1000;

}  // namespace mpiemu
