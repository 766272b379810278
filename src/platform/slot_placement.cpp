// Placement as by Open MPI's, MPICH's and SMPI's launchers: nodes have slots, which the ranks are dealt to.
#include <numeric>

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "platform/hosts.hpp"
#include "platform/placement.hpp"
#include "platform/seating.hpp"

namespace mpiemu::platform {
namespace {

// Consecutive places for ranks on one node.
struct Slots {
  int node;
  int count;
};

Count total_of(const std::vector<Slots>& slots) {
  Count total = 0;
  for (const Slots& each : slots) total += each.count;
  return total;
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

class SlotPlacer {
 public:
  SlotPlacer(const MachineRequest& request, int most, Machine& machine)
      : request_(request), most_(most), machine_(machine), seating_(request, machine.platform.node) {
    per_node_ = request.ranks_per_node;
    if (!request.ranks_per_part) return;
    check_rank_count(Count{*request.ranks_per_part} * seating_.parts());
    per_node_ = std::min(per_node_.value_or(most_ranks), *request.ranks_per_part * seating_.parts());
  }

  void place() {
    const auto has_hosts = [](const MachineRequest& each) { return !each.hosts.empty() || !each.hostfile.empty(); };
    const HostList common = hosts_of(request_, machine_.platform.node_names);
    if (!request_.programs.empty() && (request_.is_pattern || std::ranges::any_of(request_.programs, has_hosts))) {
      place_programs(common);
    } else {
      seat(slots_of(common, NodeNumbers(common.lines, most_, machine_), request_.ranks), request_.ranks);
    }
    const int cores = machine_.platform.node.cores();
    if (request_.cpus_per_rank) machine_.cpus_per_rank = std::min(*request_.cpus_per_rank, cores);
    if (seating_.fullest() <= seating_.room() || request_.oversubscribe) return;
    const std::string width = request_.cpus_per_rank > 1 ? fmt::format(" of {} cores", *request_.cpus_per_rank) : "";
    throw Error("{} ranks{} would share a node of {}, which holds {}; use more nodes, or --oversubscribe",
                seating_.fullest(), width, machine_.platform.name, seating_.room());
  }

 private:
  // A program without hosts of its own gets what is left of the job's, or else of the other programs'.
  void place_programs(HostList common) {
    std::vector<HostList> own;
    std::vector<HostLine> all = common.lines;
    for (const MachineRequest& program : request_.programs) {
      own.push_back(hosts_of(program, machine_.platform.node_names));
      all.insert(all.end(), own.back().lines.begin(), own.back().lines.end());
    }
    if (common.lines.empty()) common = {"the lists of hosts", all};
    const NodeNumbers numbers(all, most_, machine_);
    for (std::size_t at = 0; at < own.size(); ++at) {
      const int ranks = request_.programs[at].ranks;
      seating_.start_program();
      if (!own[at].lines.empty()) {
        seat(slots_of(own[at], numbers, ranks), ranks);
      } else if (request_.is_pattern) {
        seat(slots_of(common, numbers, ranks), ranks);
      } else {
        seat(left_of(slots_of(common, numbers, request_.ranks)), ranks);
      }
    }
  }

  // All of them again, if none is left.
  std::vector<Slots> left_of(const std::vector<Slots>& slots) const {
    std::unordered_map<int, int> taken;
    for (const Location& at : machine_.ranks) ++taken[at.node];
    std::vector<Slots> left = slots;
    for (Slots& each : left) {
      const int used = std::min(each.count, taken[each.node]);
      each.count -= used;
      taken[each.node] -= used;
    }
    return total_of(left) > 0 ? left : slots;
  }

  // With 0 ranks, one on each slot.
  void seat(const std::vector<Slots>& slots, int ranks) {
    const Count count = ranks > 0 ? ranks : total_of(slots);
    check_rank_count(count);
    if (request_.is_pattern && count > total_of(slots)) {
      machine_.notes.push_back(fmt::format("the pattern has places for {} of {} ranks, which Open MPI would refuse",
                                           total_of(slots), count));
    }
    machine_.ranks.reserve(machine_.ranks.size() + count);
    for (const int node : deal(slots, static_cast<int>(count), request_.map_by))
      machine_.ranks.push_back(seating_.take(node));
  }

  std::vector<Slots> slots_of(const HostList& hosts, const NodeNumbers& numbers, int ranks) {
    if (hosts.lines.empty()) return slots_of_free_nodes(ranks);
    const Platform& platform = machine_.platform;
    if (hosts.is_open_mpis && !platform.selector.starts_with("openmpi") && !per_node_ &&
        !std::ranges::all_of(hosts.lines, [](const HostLine& host) { return host.slots.has_value(); }))
      machine_.notes.push_back("a bare name in " + hosts.source +
                               " is a whole node, as in Open MPI; with -f it is one slot, as in MPICH");
    const int of_a_bare_name = hosts.is_open_mpis ? platform.node.cores() : 1;
    std::vector<Slots> slots;
    std::unordered_map<int, int> listed;  // the slots of each node so far
    for (const HostLine& host : hosts.lines) {
      const int node = numbers.of(host, hosts.source);
      int& so_far = listed[node];
      const int count = per_node_ ? *per_node_ - so_far
                                  : std::min(host.slots.value_or(of_a_bare_name), seating_.most_by_default() - so_far);
      slots.push_back({node, count});
      so_far += count;
    }
    if (request_.nodes && *request_.nodes != std::ssize(listed))
      throw Error("--nodes is {}, but {} names {}", *request_.nodes, hosts.source, listed.size());
    if (hosts.is_open_mpis && !per_node_) add_excess(hosts.source, ranks, slots);
    return slots;
  }

  // Open MPI spreads the ranks that exceed the slots evenly, and keeps those of a node together.
  void add_excess(const std::string& source, int ranks, std::vector<Slots>& slots) {
    const Count excess = ranks - total_of(slots);
    if (excess <= 0) return;
    if (!request_.oversubscribe) {
      machine_.notes.push_back(
          fmt::format("{} has {} slots for {} ranks, which Open MPI would refuse without --oversubscribe", source,
                      ranks - excess, ranks));
    }
    for (Count at = 0; at < std::ssize(slots); ++at)
      slots[at].count += static_cast<int>((excess + std::ssize(slots) - 1 - at) / std::ssize(slots));
  }

  std::vector<Slots> slots_of_free_nodes(int wanted) const {
    const Platform& platform = machine_.platform;
    const Count count = wanted > 0 ? wanted : Count{request_.nodes.value_or(most_)} * per_node_.value_or(1);
    check_rank_count(count);
    const int ranks = static_cast<int>(count);
    int per_node = per_node_.value_or(std::min(platform.node.ranks_per_node, seating_.most_by_default()));
    const bool spread = request_.map_by == MapBy::node && !per_node_;
    const int needed = spread ? ranks : divided_up(ranks, per_node);
    const int nodes = request_.nodes.value_or(per_node_ ? needed : std::min(needed, most_));
    if (nodes > most_) throw Error("the job needs {} nodes, but {} has {}", nodes, platform.name, most_);
    if (per_node_ && nodes < needed)
      throw Error("{} ranks do not fit on --nodes {} with --ppn {}", ranks, nodes, per_node);

    if (!request_.wrap_around) per_node = std::max(per_node, divided_up(ranks, nodes));
    if (wanted == 0) per_node = ranks / nodes;
    std::vector<Slots> slots;
    slots.reserve(nodes);
    for (int node = 0; node < nodes; ++node) slots.push_back({node, per_node});
    if (request_.wrap_around && platform.simgrid_file() != nullptr && !machine_.is_scattered) take_hosts_by_name(slots);
    return slots;
  }

  void take_hosts_by_name(std::vector<Slots>& slots) const {
    std::vector<int> hosts(most_);
    std::iota(hosts.begin(), hosts.end(), 0);
    std::ranges::sort(hosts, {}, [&](int host) -> const std::string& { return machine_.platform.node_names[host]; });
    for (Slots& each : slots) each.node = hosts[each.node];
  }

  const MachineRequest& request_;
  int most_;
  Machine& machine_;
  Seating seating_;
  std::optional<int> per_node_;
};

}  // namespace

void place_on_slots(const MachineRequest& request, int most, Machine& machine) {
  SlotPlacer(request, most, machine).place();
}

}  // namespace mpiemu::platform
