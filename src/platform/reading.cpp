#include "platform/reading.hpp"

#include <algorithm>

#include "base/suggestion.hpp"
#include "platform/adapters.hpp"
#include "platform/node.hpp"
#include "platform/noise.hpp"
#include "platform/simgrid/file.hpp"
#include "platform/simgrid/implied.hpp"

namespace mpiemu::platform {
namespace {

Cost read_cost(const Field& field) {
  if (!field.is_list()) return field.time() == Time{} ? Cost{} : Cost{{{.time = field.time()}}};
  Cost cost;
  for (const Field& item : field.items()) {
    const Cost::Piece piece{item["from"] ? item["from"].bytes() : 0, item["time"] ? item["time"].time() : Time{},
                            item["rate"] ? item["rate"].rate() : Rate{}};
    if (cost.pieces.empty() ? piece.from != 0 : piece.from <= cost.pieces.back().from) {
      throw item.error("the pieces must start from 0 bytes, and each from more than the one before");
    }
    cost.pieces.push_back(piece);
  }
  return cost;
}

Interconnect read_interconnect(const Field& field) {
  const std::string topology = field["topology"].text();
  for (const std::string& name : field.names()) {
    // These two change a SimGrid file's links, but are not inherited from another topology.
    if (topology == "simgrid" && (name == "bandwidth" || name == "latency")) continue;
    if (field[name].is_given() && !field[name].schema().applies_to(topology)) {
      throw field[name].error("this key does not apply to the topology {}", topology);
    }
  }
  Interconnect network{.adapter_bandwidth = field["adapter_bandwidth"].rate(),
                       .message_gap = field["message_rate"].period(),
                       .packet_payload = field["packet_payload"].bytes(),
                       .packet_overhead = field["packet_overhead"].bytes(),
                       .routing = field["routing"].text() == "adaptive" ? Routing::adaptive : Routing::minimal};
  if (network.packet_overhead > 0 && network.packet_payload == 0) {
    throw field["packet_overhead"].error("it needs network.packet_payload too");
  }
  if (network.routing == Routing::adaptive && (topology == "torus" || topology == "simgrid"))
    throw field["routing"].error("adaptive routing is not modelled for the topology {}; set it to minimal", topology);
  if (topology == "simgrid") return network;
  network.bandwidth = field["bandwidth"].rate();
  network.latency = field["latency"].time();
  network.switch_bandwidth = (field["switch_bandwidth"] | field["bandwidth"]).rate();
  return network;
}

// A path's key, or else that of the path which it falls back to.
Field key_of_path(const Field& paths, const std::string& path, const std::string& key) {
  const Field field = paths[path][key];
  const std::optional<std::string> fallback = paths[path].schema().fallback();
  return field || !fallback ? field : key_of_path(paths, *fallback, key);
}

Path read_path(const Field& paths, const std::string& name) {
  const auto key = [&](const char* which) { return key_of_path(paths, name, which); };
  return {.protocol = key("protocol").text(),
          .latency = read_cost(key("latency")),
          .send_overhead = read_cost(key("send_overhead")),
          .receive_overhead = read_cost(key("receive_overhead")),
          .control_overhead = key("control_overhead").time(),
          .bandwidth = key("bandwidth").rate(),
          .rendezvous_cost = read_cost(key("rendezvous_cost")),
          .cold_bandwidth = key("cold_bandwidth") ? std::optional(key("cold_bandwidth").rate()) : std::nullopt,
          .sender_change = key("sender_change").time(),
          .isend_overhead = key("isend_overhead") ? read_cost(key("isend_overhead")) : Cost{}};
}

ModelChoice read_model(const Field& field) {
  ModelChoice choice{.model = {field["model"].text(), field["model"].origin()}};
  for (const std::string& name : field.names()) {
    if (name != "model") choice.settings[name] = {field[name].text(), field[name].origin()};
  }
  return choice;
}

void read_paths(const Field& root, Platform& platform) {
  const Field protocols = root["protocols"];
  std::vector<std::string> used;
  int last_choice = 0;
  const auto read = [&](std::string_view distance) {
    Path path = read_path(root["paths"], std::string(distance));
    const std::string& name = path.protocol;
    const Field choice = key_of_path(root["paths"], std::string(distance), "protocol");
    if (!protocols[name])
      throw choice.error("'{}' is not a key of protocols; {}", name, suggest(name, protocols.names()));
    if (platform.protocols.emplace(name, read_model(protocols[name])).second) used.push_back(name);
    last_choice = std::max(last_choice, choice.layer());
    return path;
  };
  std::ranges::transform(distance_names, platform.paths.begin(), read);
  for (const auto& [name, part_of] : {std::pair("same_l3", &Node::l3_of), {"same_numa", &Node::domain_of}}) {
    if (root["paths"][name]) platform.near_paths.push_back({name, part_of, read(name)});
  }
  // A later layer may leave a protocol unused. Otherwise a setting without effect is a slip.
  for (const std::string& name : protocols.names()) {
    if (!platform.protocols.contains(name) && protocols[name].is_given() && protocols[name].layer() >= last_choice) {
      throw protocols[name].error("no path uses this protocol; {}", suggest(name, used));
    }
  }
}

LibraryWork read_work(const Field& keys, const Node& node) {
  const double speed =
      node.core_speed * (node.core_rate > 0 && keys["core_rate"] ? node.core_rate / keys["core_rate"].number() : 1);
  const auto scaled = [&](const char* key) { return from_seconds(to_seconds(keys[key].time()) / speed); };
  return {.call = scaled("call"),
          .step = scaled("step"),
          .datatype = scaled("datatype"),
          .block = scaled("block"),
          .queue_entry = scaled("queue_entry"),
          .fresh_scratch = keys["fresh_scratch"].bytes()};
}

Power read_power(const Field& keys) {
  const auto range_of = [&](const std::string& part) -> std::optional<Power::Range> {
    const Field idle = keys[part + "_idle"], busy = keys[part + "_busy"];
    if (!idle && !busy) return std::nullopt;
    const Power::Range range{idle.watts(), (busy | idle).watts()};
    if (range.busy < range.idle) throw busy.error("it is less than {}", idle.key());
    return range;
  };
  return {range_of("node"), range_of("link"), keys["ranks_poll"].boolean()};
}

void read_simgrid_parts(const Field& root, Platform& platform) {
  const Implied& implied = root.document().implied();
  platform.notes = implied.notes;
  platform.engine = implied.engine;
  if (root["network"]["topology"].text() == "simgrid")
    platform.network.topology = read_simgrid_file(root, platform.notes);
  if (root["compute_flops"]) platform.compute_flops = root["compute_flops"].number();
  if (root["counts_compute"]) platform.counts_compute = root["counts_compute"].boolean();
  if (!root["power"]) return;
  platform.power = read_power(root["power"]);
  if (!platform.power->node && !platform.power->link && !implied.survey.has_power)
    throw root["power"].error("it needs node_idle or link_idle");
  if (platform.engine.reason.empty()) platform.engine.reason = "it has figures for power";
}

// A figure that a later layer has changed is no longer the measured one.
std::set<Input> read_calibrated(const Field& root) {
  const Field list = root["calibrated"], node = root["node"], paths = root["paths"], network = root["network"];
  const std::array<std::vector<Field>, input_names.size()> keys = {{
      {node["core_rate"], node["core_speed"]},
      {node["memory_bandwidth"], node["core_memory_bandwidth"]},
      {paths["same_socket"], paths["same_node"], node["message_bandwidth"], node["coherence_bandwidth"]},
      {paths["other_node"], network["bandwidth"], network["latency"]},
  }};
  std::set<Input> calibrated;
  for (const Field& item : list ? list.items() : std::vector<Field>{}) {
    const auto input = std::ranges::find(input_names, item.text()) - input_names.begin();
    if (std::ranges::all_of(keys[input], [&](const Field& key) { return !key || key.layer() <= list.layer(); }))
      calibrated.insert(static_cast<Input>(input));
  }
  return calibrated;
}

}  // namespace

Platform read_platform(const Field& root) {
  Platform platform{.name = root["name"].text(),
                    .description = root["description"] ? root["description"].text() : "",
                    .node = read_node(root),
                    .network = read_interconnect(root["network"]),
                    .compute = read_model(root["compute"]),
                    .selector = root["mpi"]["selector"].text(),
                    .poll_overhead = root["mpi"]["poll_overhead"].time(),
                    .post_overhead = root["mpi"]["post_overhead"].time(),
                    .storage = {root["storage"]["latency"].time(), root["storage"]["bandwidth"].rate()},
                    .tcp_overhead = root["mpi"]["tcp_overhead"].time()};
  if (platform.poll_overhead == Time{}) {
    throw root["mpi"]["poll_overhead"].error("it must be above zero, or a loop that polls would never end");
  }
  if (root["nodes"]) platform.nodes = root["nodes"].integer();
  if (const Field hardware = root["collective_hardware"]) {
    platform.collective_hardware = {hardware["barrier_latency"].time(), hardware["latency"].time(),
                                    hardware["hop_latency"].time(),     hardware["in_node_latency"].time(),
                                    hardware["bandwidth"].rate(),       hardware["hop_overhead"].time()};
  }
  read_adapters(root, platform);
  if (const Field gpu = root["gpu"]) platform.gpus = read_gpus(gpu, platform.node.sockets, platform.network.adapters);
  platform.noise = read_noise(root["noise"]);
  if (const Field work = root["mpi"]["work"]) platform.work = read_work(work, platform.node);
  if (const Field proportions = root["proportions"]) {
    for (const std::string& name : proportions.names()) platform.proportions[name] = proportions[name].number();
  }
  for (const std::string& name : root["mpi"]["algorithms"].names())
    platform.algorithms.push_back(name + '=' + root["mpi"]["algorithms"][name].text());
  read_simgrid_parts(root, platform);
  read_paths(root, platform);
  platform.calibrated = read_calibrated(root);
  return platform;
}

}  // namespace mpiemu::platform
