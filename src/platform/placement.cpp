#include "platform/placement.hpp"

#include <algorithm>
#include <charconv>
#include <unordered_map>

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "base/suggestion.hpp"
#include "platform/hostfile.hpp"

namespace mpiemu::platform {
namespace {

// Consecutive places for ranks on one node.
struct Slots {
  int node;
  int count;
};

// The 7 of "node-7".
std::optional<int> number_in(std::string_view name) {
  constexpr std::string_view prefix = "node-";
  if (!name.starts_with(prefix)) return std::nullopt;
  unsigned number = 0;
  const auto [end, error] = std::from_chars(name.begin() + prefix.size(), name.end(), number);
  if (error != std::errc{} || end != name.end() || number >= most_nodes) return std::nullopt;
  return static_cast<int>(number);
}

// A platform without names of its own takes "node-7" as its node 7, and any other names in the order they come.
std::vector<Slots> slots_of_hostfile(const MachineRequest& request, const Platform& platform) {
  const std::vector<HostLine> hosts = read_hostfile(request.hostfile);
  const bool numbered = std::ranges::all_of(hosts, [](const HostLine& host) { return !!number_in(host.name); });
  std::unordered_map<std::string, int> numbers;
  for (const std::string& name : platform.node_names) numbers.emplace(name, numbers.size());

  std::vector<Slots> slots;
  std::unordered_map<int, bool> listed;
  for (const HostLine& host : hosts) {
    if (platform.node_names.empty()) numbers.emplace(host.name, numbered ? *number_in(host.name) : numbers.size());
    const auto found = numbers.find(host.name);
    if (found == numbers.end()) {
      throw Error("{}:{}: the platform has no host '{}'; {}", request.hostfile, host.line, host.name,
                  suggest(host.name, platform.node_names));
    }
    const bool is_new = listed.emplace(found->second, true).second;
    if (is_new || !request.ranks_per_node)
      slots.push_back({found->second, request.ranks_per_node.value_or(host.slots)});
  }
  if (request.nodes && *request.nodes != std::ssize(listed)) {
    throw Error("--nodes is {}, but {} names {}", *request.nodes, request.hostfile, listed.size());
  }
  return slots;
}

std::vector<Slots> slots_of_allocation(const MachineRequest& request, const Platform& platform, int most) {
  const int ranks =
      request.ranks > 0 ? request.ranks : request.nodes.value_or(most) * request.ranks_per_node.value_or(1);
  int per_node = request.ranks_per_node.value_or(platform.node.ranks_per_node);
  const bool spread = request.map_by == MapBy::node && !request.ranks_per_node;
  const int needed = spread ? ranks : divided_up(ranks, per_node);
  const int nodes = request.nodes.value_or(request.ranks_per_node ? needed : std::min(needed, most));
  if (nodes > most) throw Error("the job needs {} nodes, but {} has {}", nodes, platform.name, most);
  if (request.ranks_per_node && nodes < needed) {
    throw Error("{} ranks do not fit on --nodes {} with --ppn {}", ranks, nodes, per_node);
  }

  if (!request.wrap_around) per_node = std::max(per_node, divided_up(ranks, nodes));
  if (request.ranks == 0) per_node = ranks / nodes;
  std::vector<Slots> slots;
  slots.reserve(nodes);
  for (int node = 0; node < nodes; ++node) slots.push_back({node, per_node});
  return slots;
}

std::vector<int> deal(const std::vector<Slots>& slots, int ranks, MapBy map_by) {
  std::vector<int> nodes;
  nodes.reserve(ranks);
  const int deepest = std::ranges::max(slots, {}, &Slots::count).count;
  for (int round = 0; std::ssize(nodes) < ranks; ++round) {
    for (const Slots& each : slots) {
      const int taken = map_by != MapBy::node ? each.count : static_cast<int>(round % deepest < each.count);
      nodes.insert(nodes.end(), std::min<std::size_t>(taken, ranks - nodes.size()), each.node);
    }
  }
  return nodes;
}

Location seat(int node, int nth, const Node& shape, MapBy map_by) {
  nth %= shape.cores();
  if (map_by == MapBy::core) return {node, nth / shape.cores_per_socket, nth};
  const int socket = nth % shape.sockets;
  return {node, socket, socket * shape.cores_per_socket + nth / shape.sockets};
}

}  // namespace

std::vector<Location> place_ranks(const MachineRequest& request, const Platform& platform, int most) {
  const auto check_limit = [](Count ranks) {
    if (ranks > most_ranks) throw Error("{} ranks are more than the limit of {}", ranks, most_ranks);
  };
  check_limit(request.ranks > 0 || !request.hostfile.empty()
                  ? request.ranks
                  : Count{request.nodes.value_or(most)} * request.ranks_per_node.value_or(1));
  const std::vector<Slots> slots =
      request.hostfile.empty() ? slots_of_allocation(request, platform, most) : slots_of_hostfile(request, platform);
  const int nodes = std::ranges::max(slots, {}, &Slots::node).node + 1;
  if (nodes > most) throw Error("{} needs {} nodes, but {} has {}", request.hostfile, nodes, platform.name, most);

  Count ranks = request.ranks;
  for (const Slots& each : slots) ranks += request.ranks == 0 ? each.count : 0;
  check_limit(ranks);

  std::vector<Location> locations;
  locations.reserve(ranks);
  std::vector<int> seated(nodes);
  for (const int node : deal(slots, static_cast<int>(ranks), request.map_by)) {
    locations.push_back(seat(node, seated[node]++, platform.node, request.map_by));
  }
  const int room = platform.node.cores() * platform.node.threads_per_core;
  if (const int fullest = std::ranges::max(seated); fullest > room && !request.oversubscribe) {
    throw Error("{} ranks would share a node of {}, which holds {}; use more nodes, or --oversubscribe", fullest,
                platform.name, room);
  }
  return locations;
}

}  // namespace mpiemu::platform
