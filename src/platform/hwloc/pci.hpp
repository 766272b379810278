#pragma once

#include "platform/hwloc/reading.hpp"

// Tells which PCI devices matter to MPI.
namespace mpiemu::platform::hwloc {

// Those that compute, and not a server's console.
std::vector<hwloc_obj_t> find_gpus(hwloc_topology_t topology);

// One for each card, whatever its ports. Plain Ethernet counts only where there is no other, and then only the cards
// with the fastest link, since the rest are for management.
std::vector<hwloc_obj_t> find_adapters(hwloc_topology_t topology);

// What a driver says of a device under this name, or null.
const char* driver_info(hwloc_obj_t device, const char* name);

// The slower end's rate of the link above a device or a switch, in GB/s; 0 if the file has none.
float link_speed(hwloc_obj_t part);

// Of a PCI bridge, as opposed to the host bridge at the top.
inline bool is_port(hwloc_obj_t part) {
  return part->type == HWLOC_OBJ_BRIDGE && part->attr->bridge.upstream_type == HWLOC_OBJ_BRIDGE_PCI;
}

}  // namespace mpiemu::platform::hwloc
