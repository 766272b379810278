#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/error.hpp"
#include "platform/hwloc/reading.hpp"

namespace mpiemu::platform::hwloc {
namespace {

constexpr std::size_t most_sockets = 64;  // as in the schema

// What a core lies in. Any but the socket may be null.
struct Core {
  hwloc_obj_t socket;
  hwloc_obj_t memory;  // the nearest object with NUMA nodes
  hwloc_obj_t l3;
  hwloc_obj_t l2;
  int threads;
};

std::vector<Core> list_cores(hwloc_topology_t topology) {
  std::vector<Core> cores;
  hwloc_obj_t last = nullptr;
  for (hwloc_obj_t thread : all_of_type(topology, HWLOC_OBJ_PU)) {
    const auto above = [&](hwloc_obj_type_t type) { return hwloc_get_ancestor_obj_by_type(topology, type, thread); };
    hwloc_obj_t core = above(HWLOC_OBJ_CORE);
    if (core == nullptr || core != last) {
      hwloc_obj_t memory = thread;
      while (memory != nullptr && memory->memory_arity == 0) memory = memory->parent;
      hwloc_obj_t package = above(HWLOC_OBJ_PACKAGE);
      cores.push_back({package != nullptr ? package : hwloc_get_root_obj(topology), memory, above(HWLOC_OBJ_L3CACHE),
                       above(HWLOC_OBJ_L2CACHE), 0});
    }
    ++cores.back().threads;
    last = core;
  }
  return cores;
}

// How many cores there are for each value of the key.
template <typename Key>
auto count_by(const std::vector<Core>& cores, Key key) {
  std::map<std::decay_t<std::invoke_result_t<Key, const Core&>>, int> counts;
  for (const Core& core : cores) ++counts[std::invoke(key, core)];
  return counts;
}

template <typename Key>
std::set<int> group_sizes(const std::vector<Core>& cores, Key key) {
  std::set<int> sizes;
  for (const auto& group : count_by(cores, key)) sizes.insert(group.second);
  return sizes;
}

// Each core's equal share of its cache, in bytes.
std::vector<double> shares_of(const std::vector<Core>& cores, hwloc_obj_t Core::* cache) {
  const auto sharers = count_by(cores, cache);
  std::vector<double> shares;
  shares.reserve(cores.size());
  for (const Core& core : cores) {
    hwloc_obj_t own = core.*cache;
    shares.push_back(own == nullptr ? 0 : static_cast<double>(own->attr->cache.size) / sharers.at(own));
  }
  return shares;
}

std::string size_text(double bytes) {
  const auto kib = std::llround(bytes / 1024);
  return kib > 0 && kib % 1024 == 0 ? fmt::format("{}MiB", kib / 1024) : fmt::format("{}KiB", kib);
}

// Returns the cores of a domain.
int read_domains(hwloc_topology_t topology, const std::vector<Core>& cores, int per_socket, Findings& findings) {
  const auto memories = count_by(cores, &Core::memory);
  const auto local = std::ranges::count_if(memories, [](const auto& each) { return each.first != nullptr; });
  if (const auto others = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE) - local; others > 0) {
    findings.notes.push_back(
        fmt::format("NUMA nodes without cores of their own, such as HBM or CXL memory, are left out: {}. "
                    "node.memory_bandwidth should be that of the memory which the program uses.",
                    others));
  }
  if (std::ranges::any_of(memories, [&](const auto& each) { return each.second > per_socket; }))
    findings.notes.emplace_back("Sockets share a NUMA node. Each is given a memory of its own.");
  const std::set<int> sizes = group_sizes(cores, [](const Core& core) { return std::pair(core.socket, core.memory); });
  if (sizes.size() == 1) return *sizes.begin();
  findings.notes.push_back(
      fmt::format("NUMA domains have {} cores, so each socket is taken as one domain.", fmt::join(sizes, " or ")));
  return per_socket;
}

void read_caches(const std::vector<Core>& cores, int per_socket, int per_domain, Findings& findings) {
  const std::vector<double> l2 = shares_of(cores, &Core::l2);
  const auto [least_l2, most_l2] = std::ranges::minmax(l2);
  std::map<hwloc_obj_t, double> l3_of_socket;
  for (std::size_t at = 0; const double share : shares_of(cores, &Core::l3)) l3_of_socket[cores[at++].socket] += share;
  const double l3 = std::ranges::min_element(l3_of_socket, {}, [](const auto& each) { return each.second; })->second;

  if (most_l2 > 0) {
    findings.set("node.l2_cache", size_text(least_l2));
  } else {
    findings.notes.emplace_back("The file shows no L2, so node.l2_cache stays as it was.");
  }
  if (least_l2 != most_l2)
    findings.notes.emplace_back("The cores have unequal shares of L2. All are given the smallest.");
  if (most_l2 > 0 || l3 > 0) {
    findings.set("node.l3_cache", size_text(l3));
  } else {
    findings.notes.emplace_back("The file shows no L3 either, so node.l3_cache stays as it was.");
  }

  // An L3 that spans domains is divided between them.
  const std::set<int> slices = group_sizes(cores, [&](const Core& core) {
    return std::tuple(core.socket, per_domain < per_socket ? core.memory : nullptr, core.l3);
  });
  findings.set("node.cores_per_l3",
               slices.size() == 1 && *slices.begin() < per_domain ? Json(*slices.begin()) : Json());
  if (slices.size() > 1) {
    findings.notes.push_back(
        fmt::format("Slices of L3 have {} cores, so a domain's are taken as one.", fmt::join(slices, " or ")));
  }
}

}  // namespace

std::vector<hwloc_obj_t> read_processors(hwloc_topology_t topology, Findings& findings) {
  const std::vector<Core> cores = list_cores(topology);
  std::vector<hwloc_obj_t> sockets;
  for (const Core& core : cores) {
    if (std::ranges::count(sockets, core.socket) == 0) sockets.push_back(core.socket);
  }
  if (sockets.empty() || sockets.size() > most_sockets)
    throw Error("it has {} sockets with cores, and a node may have 1 to {}", sockets.size(), most_sockets);

  const int shown = hwloc_bitmap_weight(hwloc_topology_get_topology_cpuset(topology));
  const int all = hwloc_bitmap_weight(hwloc_topology_get_complete_cpuset(topology));
  const std::string hidden = shown >= all ? ""
                                          : fmt::format(
                                                "The file shows only {} of {} hardware threads. Unless the "
                                                "others are offline, 'lstopo --disallowed' shows them too.",
                                                shown, all);
  const std::set<int> sizes = group_sizes(cores, &Core::socket);
  if (sizes.size() > 1) {
    throw Error("its sockets have {} cores, but those of a platform are alike{}{}", fmt::join(sizes, " or "),
                hidden.empty() ? "" : ". ", hidden);
  }
  if (!hidden.empty()) findings.notes.push_back(hidden);

  const int per_socket = *sizes.begin();
  const int per_domain = read_domains(topology, cores, per_socket, findings);
  const auto [plainest, richest] = std::ranges::minmax(cores, {}, &Core::threads);
  if (plainest.threads != richest.threads) {
    findings.notes.push_back(fmt::format("Cores have {} to {} hardware threads. All are taken as alike, with {}.",
                                         plainest.threads, richest.threads, plainest.threads));
  }
  findings.set("node.sockets", sockets.size());
  findings.set("node.cores_per_socket", per_socket);
  findings.set("node.numa_domains", per_socket / per_domain);
  findings.set("node.threads_per_core", plainest.threads);
  findings.set("node.ranks_per_node", Json());
  read_caches(cores, per_socket, per_domain, findings);
  findings.notes.insert(findings.notes.begin(),
                        fmt::format("Sockets: {}. NUMA domains in each: {}. Cores in each domain: {}.", sockets.size(),
                                    per_socket / per_domain, per_domain));
  return sockets;
}

}  // namespace mpiemu::platform::hwloc
