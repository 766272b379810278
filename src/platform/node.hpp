#pragma once

#include "platform/document.hpp"
#include "platform/platform.hpp"

namespace mpiemu::platform {

// A node whose cores a SimGrid file has yet to give is left undivided. Throws Error.
Node read_node(const Field& root);

// Divides the sockets into the NUMA domains and slices of L3 that the node's keys ask for. Throws Error.
void divide_sockets(const Field& keys, Node& node);

}  // namespace mpiemu::platform
