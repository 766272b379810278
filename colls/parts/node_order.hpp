#pragma once

#include "colls/parts/teams.hpp"

// What the two-level gathers and scatters share. They move blocks in the order of the teams, node by node.
namespace mpiemu::colls {

inline constexpr Restriction unequal_nodes{[](const Call& call, Parameters) { return !call.shape->is_even(); },
                                           "the nodes hold different numbers of ranks"};

// An inner call, with root 0, on buffers made of blocks of this size.
Call with_blocks(const Call& call, Collective collective, Buffer in, Buffer out, Bytes block);

// This node's part of a buffer in the order of nodes.
inline Buffer node_block(Buffer all, const Team& leaders, Bytes size) {
  return leaders.has_me() ? all.slice(leaders.rank * size, size) : Buffer{};
}

enum class Order : std::uint8_t { of_ranks, of_nodes };

// Copies between the call's own blocks and a buffer in the order of nodes, into the order named.
Steps between_orders(const Call& call, Buffer by_node, Buffer (Call::*own)(int) const, Order into);

}  // namespace mpiemu::colls
