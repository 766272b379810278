#include "platform/hwloc/pci.hpp"

#include <algorithm>
#include <set>

namespace mpiemu::platform::hwloc {
namespace {

// The PCI-SIG's numbers.
namespace vendor {
constexpr unsigned amd = 0x1002;
constexpr unsigned nvidia = 0x10de;
constexpr unsigned cray = 0x17db;
}  // namespace vendor
namespace device_class {
constexpr unsigned ethernet = 0x0200;
constexpr unsigned infiniband = 0x0207;
constexpr unsigned fabric = 0x0208;
constexpr unsigned vga = 0x0300;
constexpr unsigned graphics_3d = 0x0302;
constexpr unsigned other_display = 0x0380;
constexpr unsigned serial_infiniband = 0x0c06;
constexpr unsigned accelerator = 0x1200;
}  // namespace device_class

bool has_driver(hwloc_obj_t device, hwloc_obj_osdev_type_t type) {
  for (hwloc_obj_t child = device->io_first_child; child != nullptr; child = child->next_sibling) {
    if (child->type == HWLOC_OBJ_OS_DEVICE && child->attr->osdev.type == type) return true;
  }
  return false;
}

// lstopo names a compute driver only if it was built with that vendor's library.
bool is_gpu(hwloc_obj_t device) {
  using namespace device_class;
  const unsigned kind = device->attr->pcidev.class_id;
  const unsigned maker = device->attr->pcidev.vendor_id;
  if (kind != vga && kind != graphics_3d && kind != other_display && kind != accelerator) return false;
  return has_driver(device, HWLOC_OBJ_OSDEV_COPROC) || maker == vendor::nvidia || (maker == vendor::amd && kind != vga);
}

bool is_fabric_adapter(hwloc_obj_t device) {
  using namespace device_class;
  const unsigned kind = device->attr->pcidev.class_id;
  return kind == infiniband || kind == serial_infiniband || kind == fabric ||
         (kind == ethernet && device->attr->pcidev.vendor_id == vendor::cray) ||
         has_driver(device, HWLOC_OBJ_OSDEV_OPENFABRICS);
}

}  // namespace

std::vector<hwloc_obj_t> find_gpus(hwloc_topology_t topology) {
  std::vector<hwloc_obj_t> gpus = all_of_type(topology, HWLOC_OBJ_PCI_DEVICE);
  std::erase_if(gpus, std::not_fn(is_gpu));
  return gpus;
}

std::vector<hwloc_obj_t> find_adapters(hwloc_topology_t topology) {
  std::vector<hwloc_obj_t> found = all_of_type(topology, HWLOC_OBJ_PCI_DEVICE);
  if (std::ranges::any_of(found, is_fabric_adapter)) {
    std::erase_if(found, std::not_fn(is_fabric_adapter));
  } else {
    std::erase_if(found, [](hwloc_obj_t each) { return each->attr->pcidev.class_id != device_class::ethernet; });
    const float fastest = found.empty() ? 0 : link_speed(std::ranges::max(found, {}, link_speed));
    std::erase_if(found, [&](hwloc_obj_t each) { return link_speed(each) < fastest; });
  }
  // A port leads to one card, whose own ports and virtual functions all show as devices.
  std::set<std::pair<hwloc_obj_t, int>> slots;
  std::erase_if(found, [&](hwloc_obj_t each) {
    const auto& address = each->attr->pcidev;
    return !slots.emplace(each->parent, is_port(each->parent) ? 0 : address.bus << 8 | address.dev).second;
  });
  return found;
}

const char* driver_info(hwloc_obj_t device, const char* name) {
  for (hwloc_obj_t child = device->io_first_child; child != nullptr; child = child->next_sibling) {
    if (const char* const value = hwloc_obj_get_info_by_name(child, name)) return value;
  }
  return nullptr;
}

float link_speed(hwloc_obj_t part) {
  const auto speed_of = [](hwloc_obj_t end) {
    const float speed = is_port(end)                        ? end->attr->bridge.upstream.pci.linkspeed
                        : end->type == HWLOC_OBJ_PCI_DEVICE ? end->attr->pcidev.linkspeed
                                                            : 0;
    return speed > 0 ? speed : 0;
  };
  const auto [slower, faster] = std::minmax({speed_of(part), speed_of(part->parent)});
  return slower > 0 ? slower : faster;
}

}  // namespace mpiemu::platform::hwloc
