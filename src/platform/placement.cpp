#include "platform/placement.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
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

// How ranks take a node's cores: they are dealt round its parts, and each takes the next `width` cores of its part.
class Seating {
 public:
  Seating(const MachineRequest& request, const Node& shape)
      : shape_(&shape), width_(std::min(request.cpus_per_rank.value_or(1), shape.cores())) {
    if (request.cpus_per_rank > shape.cores() && !request.oversubscribe) {
      throw Error("--cpus-per-rank is {}, but a node has {} cores; use fewer, or --oversubscribe",
                  *request.cpus_per_rank, shape.cores());
    }
    // A rank that is wider than a domain or a socket spans its neighbours.
    if (request.map_by != MapBy::core && width_ <= shape.cores_per_socket) parts_ = shape.sockets;
    if (request.map_by == MapBy::numa && width_ <= shape.cores_per_domain()) parts_ = shape.domains();
  }

  // The ranks that fit. Only those of one core each can share it as hardware threads.
  int room() const { return width_ == 1 ? seats() * shape_->threads_per_core : seats(); }
  // The most ranks that a node gets, unless the job names a number.
  int most_by_default() const { return width_ == 1 ? std::numeric_limits<int>::max() : seats(); }

  Location seat(int node, int nth) const {
    nth %= seats();
    const int core = nth % parts_ * cores_per_part() + nth / parts_ * width_;
    return {node, core / shape_->cores_per_socket, core};
  }

 private:
  int cores_per_part() const { return shape_->cores() / parts_; }
  int seats() const { return parts_ * (cores_per_part() / width_); }

  const Node* shape_;
  int width_;
  int parts_ = 1;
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

// Whether the numbers that end the names tell of places that are not side by side.
bool has_gaps(const std::vector<HostLine>& hosts) {
  std::set<std::string> seen;
  std::optional<std::pair<std::string, Count>> next;
  for (const HostLine& host : hosts) {
    if (!seen.insert(host.name).second) continue;
    const bool is_address = host.name.find_first_not_of("0123456789.") == std::string::npos;
    const std::string name = is_address ? host.name : host.name.substr(0, host.name.find('.'));
    const std::size_t digits = name.find_last_not_of("0123456789") + 1;
    const std::optional<Count> number = parse_number(name.substr(digits, 18));
    if (!number) continue;
    if (next && next != std::pair(name.substr(0, digits), *number)) return true;
    next = {name.substr(0, digits), *number + 1};
  }
  return false;
}

// Open MPI spreads the ranks that exceed the slots evenly, and keeps those of a node together.
void add_excess(const MachineRequest& request, std::vector<Slots>& slots, std::vector<std::string>& notes) {
  Count excess = request.ranks;
  for (const Slots& each : slots) excess -= each.count;
  if (excess <= 0) return;
  if (!request.oversubscribe) {
    notes.push_back(fmt::format("{} has {} slots for {} ranks, which Open MPI would refuse without --oversubscribe",
                                request.hostfile, request.ranks - excess, request.ranks));
  }
  for (Count at = 0; at < std::ssize(slots); ++at)
    slots[at].count += static_cast<int>((excess + std::ssize(slots) - 1 - at) / std::ssize(slots));
}

// A platform without names of its own takes "node-7" as its node 7, and any other names in the order they come.
std::vector<Slots> slots_of_hostfile(const MachineRequest& request, const Platform& platform, const Seating& seating,
                                     std::vector<std::string>& notes) {
  std::vector<HostLine> hosts = read_hostfile(request.hostfile);
  const bool is_open_mpis = request.reads_hosts_as_open_mpi && std::ranges::none_of(hosts, &HostLine::has_colon);
  if (is_open_mpis) hosts = merged_as_in_open_mpi(hosts);
  const int of_a_bare_name = is_open_mpis ? platform.node.cores() : 1;
  if (is_open_mpis && !platform.selector.starts_with("openmpi") && !request.ranks_per_node &&
      !std::ranges::all_of(hosts, [](const HostLine& host) { return host.slots.has_value(); }))
    notes.push_back("a bare name in " + request.hostfile +
                    " is a whole node, as in Open MPI; with -f it is one slot, as in MPICH");
  const bool numbered = std::ranges::all_of(hosts, [](const HostLine& host) { return !!number_in(host.name); });
  std::unordered_map<std::string, int> numbers;
  for (const std::string& name : platform.node_names) numbers.emplace(name, numbers.size());

  std::vector<Slots> slots;
  std::unordered_map<int, int> listed;  // the slots of each node so far
  for (const HostLine& host : hosts) {
    if (platform.node_names.empty()) numbers.emplace(host.name, numbered ? *number_in(host.name) : numbers.size());
    const auto found = numbers.find(host.name);
    if (found == numbers.end()) {
      throw Error("{}:{}: the platform has no host '{}'; {}", request.hostfile, host.line, host.name,
                  suggest(host.name, platform.node_names));
    }
    int& so_far = listed[found->second];
    const int count = request.ranks_per_node
                          ? *request.ranks_per_node - so_far
                          : std::min(host.slots.value_or(of_a_bare_name), seating.most_by_default() - so_far);
    slots.push_back({found->second, count});
    so_far += count;
  }
  if (request.nodes && *request.nodes != std::ssize(listed)) {
    throw Error("--nodes is {}, but {} names {}", *request.nodes, request.hostfile, listed.size());
  }
  if (is_open_mpis && !request.ranks_per_node) add_excess(request, slots, notes);
  if (platform.node_names.empty() && !numbered && has_gaps(hosts)) {
    notes.emplace_back(
        "the hosts are taken as neighbours, in their order; to place them in the network, name them node-0, node-900 "
        "and so on");
  }
  return slots;
}

std::vector<Slots> slots_of_allocation(const MachineRequest& request, const Platform& platform, const Seating& seating,
                                       int most) {
  const int ranks =
      request.ranks > 0 ? request.ranks : request.nodes.value_or(most) * request.ranks_per_node.value_or(1);
  int per_node = request.ranks_per_node.value_or(std::min(platform.node.ranks_per_node, seating.most_by_default()));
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

}  // namespace

std::vector<Location> place_ranks(const MachineRequest& request, const Platform& platform, int most,
                                  std::vector<std::string>& notes) {
  const auto check_limit = [](Count ranks) {
    if (ranks > most_ranks) throw Error("{} ranks are more than the limit of {}", ranks, most_ranks);
  };
  check_limit(request.ranks > 0 || !request.hostfile.empty()
                  ? request.ranks
                  : Count{request.nodes.value_or(most)} * request.ranks_per_node.value_or(1));
  const Seating seating(request, platform.node);
  const std::vector<Slots> slots = request.hostfile.empty() ? slots_of_allocation(request, platform, seating, most)
                                                            : slots_of_hostfile(request, platform, seating, notes);
  const int nodes = std::ranges::max(slots, {}, &Slots::node).node + 1;
  if (nodes > most) throw Error("{} needs {} nodes, but {} has {}", request.hostfile, nodes, platform.name, most);

  Count ranks = request.ranks;
  for (const Slots& each : slots) ranks += request.ranks == 0 ? each.count : 0;
  check_limit(ranks);

  std::vector<Location> locations;
  locations.reserve(ranks);
  std::vector<int> seated(nodes);
  for (const int node : deal(slots, static_cast<int>(ranks), request.map_by)) {
    locations.push_back(seating.seat(node, seated[node]++));
  }
  if (const int fullest = std::ranges::max(seated); fullest > seating.room() && !request.oversubscribe) {
    const std::string width = request.cpus_per_rank > 1 ? fmt::format(" of {} cores", *request.cpus_per_rank) : "";
    throw Error("{} ranks{} would share a node of {}, which holds {}; use more nodes, or --oversubscribe", fullest,
                width, platform.name, seating.room());
  }
  return locations;
}

}  // namespace mpiemu::platform
