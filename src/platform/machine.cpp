#include "platform/machine.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "platform/graph.hpp"
#include "platform/hostfile.hpp"
#include "platform/node.hpp"
#include "platform/placement.hpp"
#include "platform/reading.hpp"
#include "platform/scattering.hpp"
#include "platform/sizing.hpp"

namespace mpiemu::platform {
namespace {

// A node takes what the platform's own keys leave open from the XML file.
void adopt_hosts(const std::vector<SimGridHost>& hosts, const Field& node_keys, Platform& platform) {
  Node& node = platform.node;
  if (!node_keys["cores_per_socket"].is_given()) {
    const auto [fewest, most] = std::ranges::minmax(hosts, {}, &SimGridHost::cores);
    node.cores_per_socket = std::max(1, most.cores / node.sockets);
    if (!node_keys["ranks_per_node"]) node.ranks_per_node = 1;
    divide_sockets(node_keys, node);
    if (fewest.cores < most.cores)
      std::ranges::transform(hosts, std::back_inserter(platform.node_cores), &SimGridHost::cores);
  }
  for (const SimGridHost& host : hosts) {
    platform.node_names.push_back(host.name);
    platform.node_flops.push_back(host.flops);
    if (platform.compute_flops) platform.node_speeds.push_back(host.flops / *platform.compute_flops);
  }
}

int nodes_reached(const Machine& machine) { return std::ranges::max(machine.ranks, {}, &Location::node).node + 1; }

// Returns the size of a machine that holds the job.
int allocate(const MachineRequest& request, std::optional<int> fixed_size, int room, Machine& machine) {
  // Launches on some of a batch job's nodes see the network that all of them would.
  const int allocated = static_cast<int>(std::min<Count>(std::ssize(names_in(request.allocation)), room));
  const int wanted = std::max({nodes_reached(machine), request.nodes.value_or(1), allocated});
  if (request.node_choice == NodeChoice::compact) return wanted;
  const auto size_for = [&](int nodes) {
    return fixed_size.value_or(std::min(nodes * machine_per_scattered_job, room));
  };
  if (!machine.is_scattered && allocated == 0) return wanted;
  const int size = size_for(machine.is_scattered ? wanted : allocated);
  if (machine.is_scattered) {
    scatter(request, std::min(wanted, size), size, machine);
  } else {
    machine.is_scattered = was_scattered(request, size, machine);
    if (!machine.is_scattered) return std::max(wanted, size);
  }
  if (!fixed_size) {
    machine.notes.push_back(
        fmt::format("{} has no size, so the job is scattered over {} times its nodes; --set nodes=N gives it one",
                    machine.platform.name, machine_per_scattered_job));
  }
  return size;
}

std::shared_ptr<const Document> document_for(const MachineRequest& request) {
  LastDocument none;
  LastDocument& last = request.last_document ? *request.last_document : none;
  if (!last.document || last.platform != request.platform || last.overrides != request.overrides)
    last = {request.platform, request.overrides, std::make_shared<const Document>(request.platform, request.overrides)};
  return last.document;
}

}  // namespace

std::vector<double> core_sharers(const Machine& machine) {
  const Platform& platform = machine.platform;
  const auto core_of = [&](const Location& at) { return Count{at.node} * platform.node.cores() + at.core; };
  std::unordered_map<Count, int> ranks_on_core;
  for (const Location& at : machine.ranks) ++ranks_on_core[core_of(at)];
  std::vector<double> sharers;
  sharers.reserve(machine.ranks.size());
  for (const Location& at : machine.ranks) {
    const int cores = platform.node_cores.empty() ? platform.node.cores() : platform.node_cores[at.node];
    const double on_node = cores < platform.node.cores() ? machine.ranks_on_node[at.node] : 0;
    sharers.push_back(std::max<double>(ranks_on_core[core_of(at)], on_node / cores));
  }
  return sharers;
}

Machine make_machine(const MachineRequest& request, const SimGridReader& read_simgrid_hosts) {
  const std::shared_ptr<const Document> document = document_for(request);
  const Field root = document->root();
  const Field network = root["network"];
  Machine machine{read_platform(root)};
  Platform& platform = machine.platform;
  machine.seed = request.seed.value_or(default_seed);
  machine.keys_set = document->keys_set();
  machine.keys_of_file = document->keys_of_own_files();

  const std::string topology = network["topology"].text();
  if (request.host_flops) platform.compute_flops = request.host_flops;
  machine.notes = platform.notes;
  if (const SimGridFile* const file = platform.simgrid_file()) {
    adopt_hosts(read_simgrid_hosts(*file), root["node"], platform);
  } else if (topology == "graph") {
    platform.node_names = hosts_of_graph(network);
    if (platform.node_names.empty()) throw network.error("a graph needs a list of hosts");
  }
  const int named = static_cast<int>(platform.node_names.size());
  const int room = named > 0 ? named : room_in_topology(network);
  if (platform.nodes > room) throw root["nodes"].error("the network has room for only {} nodes", room);

  machine.is_scattered = request.node_choice == NodeChoice::random;
  place_ranks(request, platform.nodes.value_or(room), machine);
  const bool grows = !platform.nodes && (room == most_nodes || network["shapes"]);
  const int size =
      allocate(request, grows ? std::nullopt : std::optional(platform.nodes.value_or(room)), room, machine);
  machine.ranks_on_node.resize(nodes_reached(machine));
  machine.local_ranks.reserve(machine.ranks.size());
  for (const Location& at : machine.ranks) machine.local_ranks.push_back(machine.ranks_on_node[at.node]++);
  for (int so_far = 0; const int ranks : machine.ranks_on_node)
    machine.nodes_in_job.push_back(ranks > 0 ? so_far++ : so_far);
  platform.nodes = named > 0 ? named : platform.nodes.value_or(size);
  shape_topology(network, platform);
  return machine;
}

}  // namespace mpiemu::platform
