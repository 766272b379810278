#pragma once

#include "platform/document.hpp"
#include "platform/machine.hpp"

namespace mpiemu::platform {

// The most nodes that a topology's keys allow.
int room_in_topology(const Field& network);

// Gives a platform whose `nodes` is settled its topology's shape.
void shape_topology(const Field& network, Platform& platform);

}  // namespace mpiemu::platform
