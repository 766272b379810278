#include "platform/idle_settings.hpp"

#include <fmt/format.h>

#include <functional>

namespace mpiemu::platform {
namespace {

constexpr std::size_t most_settings_named = 4;

// A name also stands for the keys inside it.
bool is_meant(const std::string& key, std::string_view name) {
  return (key + '.').starts_with(std::string(name) + '.');
}

bool is_typed(const Machine& machine, std::string_view name) {
  return std::ranges::any_of(machine.keys_set, [&](const std::string& key) { return is_meant(key, name); });
}

// Says each setting once, with the first reason that it is given.
class IdleSettings {
 public:
  IdleSettings(const MachineRequest& request, const Machine& machine) : set_(machine.keys_set) {
    if (request.node_choice == NodeChoice::random) set_.insert("--allocation");
    if (request.seed) set_.insert("--seed");
    // What is said of every path alike, as SMPI's options say it, is not about any one.
    if (is_typed(machine, "paths.self"))
      std::erase_if(set_, [](const std::string& key) { return key.starts_with("paths."); });
    // Calibration has written those, and not the user.
    const bool is_measured = machine.platform.calibrated.contains(Input::network);
    if (!is_measured) of_file_ = machine.keys_of_file;
    // Its hosts count in any job.
    if (machine.platform.simgrid_file() != nullptr)
      std::erase_if(of_file_,
                    [](const std::string& key) { return key == "network.file" || key == "network.topology"; });
    if (std::ranges::any_of(of_file_, [](const std::string& key) { return is_meant(key, "paths.self"); }))
      std::erase_if(of_file_, [](const std::string& key) { return key.starts_with("paths."); });
  }

  void add(std::string_view reason, std::initializer_list<std::string_view> names) {
    note(reason, names, {&set_, &of_file_});
  }
  // For what any file describes, whichever jobs it is meant for.
  void add_if_typed(std::string_view reason, std::initializer_list<std::string_view> names) {
    note(reason, names, {&set_});
  }

  std::vector<std::string> notes;

 private:
  using Keys = std::set<std::string>;

  void note(std::string_view reason, std::initializer_list<std::string_view> names,
            std::initializer_list<Keys*> among) {
    std::vector<std::string> idle;
    for (Keys* const keys : among) {
      std::erase_if(*keys, [&](const std::string& key) {
        if (std::ranges::none_of(names, std::bind_front(is_meant, std::cref(key)))) return false;
        idle.push_back(key);
        return true;
      });
    }
    if (idle.empty()) return;
    if (const std::size_t all = idle.size(); all > most_settings_named) {
      idle.resize(most_settings_named);
      idle.back() = fmt::format("{} more", all - most_settings_named + 1);
    }
    const std::string others = fmt::format("{}", fmt::join(idle.begin(), idle.end() - 1, ", "));
    notes.push_back(fmt::format("{}{}{} {} no effect, since {}", others, others.empty() ? "" : " and ", idle.back(),
                                others.empty() ? "has" : "have", reason));
  }

  Keys set_;
  Keys of_file_;
};

bool uses_one_socket(const Machine& machine) {
  return std::ranges::all_of(machine.ranks, [](const Location& at) { return at.socket == 0; });
}

// Whether all of the job's nodes lie in one block of so many ports.
bool lies_within(Count ports, const Machine& machine) {
  const auto [first, last] = std::ranges::minmax(machine.ranks, {}, &Location::node);
  const Count adapters = machine.platform.network.adapters;
  return first.node * adapters / ports == (last.node * adapters + adapters - 1) / ports;
}

// Whether all of the job's nodes have links to one switch, and to nothing else.
bool lies_under_one_switch(const Graph& graph, const Machine& machine) {
  const auto is_of_the_job = [&](int vertex) {
    return vertex < std::ssize(machine.ranks_on_node) && machine.ranks_on_node[vertex] > 0;
  };
  std::set<int> neighbours;
  for (const Graph::Link& link : graph.links) {
    if (is_of_the_job(link.from)) neighbours.insert(link.to);
    if (is_of_the_job(link.to)) neighbours.insert(link.from);
  }
  return neighbours.size() == 1;
}

void add_those_under_one_switch(const Machine& machine, bool leaf_may_shrink, IdleSettings& idle) {
  constexpr std::string_view reason = "the job's nodes are all under one switch";
  if (leaf_may_shrink) return idle.add(reason, {"network.switch_bandwidth", "network.routing"});
  idle.add(reason, {"network.oversubscription", "network.switch_bandwidth", "network.routing",
                    "network.global_bandwidth", "network.global_latency", "network.links_between_groups"});
  const auto spares_nodes = [](const Noise::Traffic& cause) { return cause.links == Noise::Traffic::Links::switches; };
  if (std::ranges::all_of(machine.platform.noise.traffic, spares_nodes)) idle.add(reason, {"noise.traffic"});
}

void add_those_of_the_shape(const Machine& machine, IdleSettings& idle) {
  const Interconnect& network = machine.platform.network;
  if (const auto* const tree = std::get_if<FatTree>(&network.topology)) {
    const FatTree::Level& leaf = tree->levels.front();
    if (tree->levels.size() == 1) idle.add_if_typed("the machine has one switch", {"--allocation"});
    // Oversubscription gives a leaf more nodes, and may be why it holds the job.
    if (lies_within(leaf.down, machine))
      add_those_under_one_switch(machine, leaf.up > 0 && !lies_within(std::max((leaf.down + leaf.up) / 2, 1), machine),
                                 idle);
  } else if (const auto* const fly = std::get_if<Dragonfly>(&network.topology)) {
    const Count of_a_router = Count{fly->nodes_per_router} * network.adapters;
    if (lies_within(of_a_router, machine)) add_those_under_one_switch(machine, false, idle);
    if (lies_within(of_a_router * fly->routers_per_group, machine)) {
      idle.add("the job's nodes are all in one group",
               {"network.global_bandwidth", "network.global_latency", "network.links_between_groups"});
    }
  } else if (const auto* const graph = std::get_if<Graph>(&network.topology)) {
    if (lies_under_one_switch(*graph, machine)) add_those_under_one_switch(machine, false, idle);
  } else if (std::holds_alternative<Crossbar>(network.topology)) {
    idle.add_if_typed("the machine has one switch", {"--allocation"});
    add_those_under_one_switch(machine, false, idle);
  }
}

// Settings that count, but for less than their names promise.
void add_those_held_back(const Machine& machine, bool has_several_nodes, bool shares_nodes, IdleSettings& idle) {
  const Platform& platform = machine.platform;
  const Interconnect& network = platform.network;
  const auto is_set = std::bind_front(is_typed, std::cref(machine));
  const Rate of_a_transfer = platform.path(Distance::other_node).bandwidth;
  if (has_several_nodes && (is_set("network.bandwidth") || is_set("network.stripes")) &&
      !is_set("paths.other_node.bandwidth") && of_a_transfer.limited() &&
      of_a_transfer.bytes_per_second < 0.9 * network.stripes * network.bandwidth.bytes_per_second) {
    idle.notes.push_back(
        fmt::format("one transfer still reaches at most {:.3g} GB/s, which is paths.other_node.bandwidth",
                    of_a_transfer.bytes_per_second / 1e9));
  }
  for (const NearPath& near : platform.near_paths) {
    if (shares_nodes && is_set("paths.same_socket") && !is_set("paths.self") &&
        !is_set(fmt::format("paths.{}", near.name)))
      idle.notes.push_back(
          fmt::format("for the ranks that it covers, paths.{} goes before paths.same_socket", near.name));
  }
  if (!has_several_nodes || network.adapters == 1 || network.stripes > 1 || platform.gpus ||
      !is_set("network.adapters"))
    return;
  const auto on_first_socket = network.adapter_sockets.empty()
                                   ? (network.adapters + platform.node.sockets - 1) / platform.node.sockets
                                   : std::ranges::count(network.adapter_sockets, 0);
  if (!shares_nodes) {
    idle.notes.emplace_back("a node's only rank uses one of its network.adapters, unless network.stripes is set");
  } else if (uses_one_socket(machine) && on_first_socket > 0 && on_first_socket < network.adapters) {
    idle.notes.push_back(fmt::format("the ranks lie on one socket, and use only its {} of a node's {} network.adapters",
                                     on_first_socket, network.adapters));
  }
}

}  // namespace

std::vector<std::string> notes_on_idle_settings(const MachineRequest& request, const Machine& machine,
                                                bool had_choice_of_ways) {
  IdleSettings idle(request, machine);
  const Platform& platform = machine.platform;
  const Interconnect& network = platform.network;
  const auto nodes = std::ranges::count_if(machine.ranks_on_node, std::identity{});
  const bool shares_nodes = std::ssize(machine.ranks) > nodes;
  // A chosen transport may carry one distance's messages by another's figures.
  const bool keeps_paths = machine.variables_used.empty();

  if (!machine.is_scattered) idle.add_if_typed("the hosts' names give their places", {"--allocation"});
  if (nodes == 1) {
    if (keeps_paths && !platform.uses_loopback())
      idle.add("the job has one node", {"network", "paths.other_node", "noise.traffic"});
    if (platform.node_speeds.empty()) idle.add_if_typed("the job has one node", {"--allocation"});
  } else {
    if (nodes == *platform.nodes) idle.add_if_typed("the job has all of the machine's nodes", {"--allocation"});
    add_those_of_the_shape(machine, idle);
  }
  if (network.routing == Routing::adaptive && !had_choice_of_ways)
    idle.add("no message had more than one way", {"network.routing"});
  if (network.adapters == 1) idle.add("a node has one adapter", {"network.stripes", "network.stripe_from"});
  if (network.stripes == 1) idle.add("network.stripes is 1", {"network.stripe_from"});

  if (platform.uses_loopback())
    idle.add("messages inside a host take its loopback link",
             {"paths.same_l3", "paths.same_numa", "paths.same_socket", "paths.same_node"});
  if (!shares_nodes && keeps_paths) {
    idle.add_if_typed("no two ranks share a node",
                      {"paths.same_l3", "paths.same_numa", "paths.same_socket", "paths.same_node"});
  }
  if (uses_one_socket(machine) && keeps_paths)
    idle.add_if_typed("the ranks use one socket of each node", {"paths.same_node", "node.inter_socket_bandwidth"});
  if (!machine.is_random())
    idle.add_if_typed("nothing is random: the platform has no noise, and the allocation is not scattered", {"--seed"});
  if (platform.node.core_rate == 0) idle.add_if_typed("node.core_rate is not given", {"mpi.work.core_rate"});
  add_those_held_back(machine, nodes > 1, shares_nodes, idle);
  return idle.notes;
}

}  // namespace mpiemu::platform
