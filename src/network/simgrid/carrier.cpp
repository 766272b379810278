#include "network/simgrid/carrier.hpp"

#include <algorithm>

namespace mpiemu::network {
namespace {

// Of our platforms' hosts in SimGrid. Any would do.
constexpr double nominal_flops = 1e9;
// A link takes small messages in their order, and only so many that they could fill it this often. With equal shares
// for all, a queue of them would arrive at its end, and their receiver could not begin on any. With room for only two,
// links stand idle in a halo exchange.
constexpr double fullest_queue = 4;

EngineSetup setup_for(const platform::Platform& platform) {
  const auto watts = [](const std::optional<platform::Power::Range>& range) {
    return range ? EngineSetup::Watts{range->idle, range->busy} : EngineSetup::Watts{};
  };
  const platform::Power power = platform.power.value_or(platform::Power{});
  return {.pays_latency = !platform.engine.settings.empty(),
          .links_vary = platform.simgrid_file() != nullptr && platform.simgrid_file()->has_link_profiles,
          .counts_energy = platform.power.has_value(),
          .host = watts(power.node),
          .link = watts(power.link)};
}

}  // namespace

EngineCarrier::EngineCarrier(const Ground& ground) : ground_(ground) {
  for (const platform::Location& at : ground.ranks) ++ranks_on_node_[at.node];
  for (int node = 0; ground.ranks.empty() && node < *ground.platform.nodes; ++node)
    ranks_on_node_[node] = ground.platform.node.cores();
}

// SimGrid takes no more hosts or links once it runs, so it gets spare ones for all that the job may need.
std::string EngineCarrier::own_xml() {
  const platform::Platform& platform = ground_.platform;
  const Count nodes = std::ssize(ranks_on_node_), ports = nodes * platform.network.adapters;
  const Count of_a_node =
      (ground_.links.size() - ground_.interconnect_links) / *platform.nodes + platform.node.domains();
  const Count between_nodes =
      std::min<Count>(ground_.interconnect_links, 4096 + 64 * ports * std::min<Count>(ports, 64));
  spare_links_ = std::min<Count>(nodes * of_a_node + (ground_.zones.xml.empty() ? between_nodes : 0), 1 << 21);
  Count ends = nodes * (platform.gpus ? platform.gpus->count : 0);
  for (const auto& entry : ranks_on_node_) ends += entry.second;
  spare_pairs_ = static_cast<int>(std::min<Count>(256 + 4 * ends, 2048));

  std::string zone = "<zone id='spare' routing='None'>";
  for (const auto& [node, ranks] : ranks_on_node_) {
    zone += fmt::format("<host id='node {}' speed='{}f' core='{}'/>", node, nominal_flops,
                        std::max(platform.node.cores(), ranks));
  }
  for (int host = 0; host < 2 * spare_pairs_; ++host) zone += fmt::format("<host id='spare {}' speed='1f'/>", host);
  for (Count link = 0; link < spare_links_; ++link)
    zone += fmt::format("<link id='spare {}' bandwidth='1Bps' latency='0s'/>", link);
  return platform_xml(ground_.zones.xml + zone + "</zone>");
}

// It starts only when needed, since some ask the network for no more than routes.
SimGridEngine& EngineCarrier::engine() {
  if (engine_) return *engine_;
  const platform::Platform& platform = ground_.platform;
  engine_.emplace(ground_.events,
                  is_file() ? SimGridInput::of(*platform.simgrid_file()) : SimGridInput{platform.name, own_xml()},
                  setup_for(platform), platform.engine.settings);
  for (const auto& [node, ranks] : ranks_on_node_)
    hosts_[node] = engine_->name_host(is_file() ? platform.node_name(node) : fmt::format("node {}", node), true);
  first_spare_host_ = static_cast<int>(hosts_.size());
  for (int host = 0; host < 2 * spare_pairs_; ++host) engine_->name_host(fmt::format("spare {}", host), false);
  if (is_file() && platform.simgrid_file()->changes_links()) {
    for (LinkId link = 0; link < ground_.interconnect_links; ++link) number_of(link);
  }
  return *engine_;
}

int EngineCarrier::number_of(LinkId link) {
  if (const auto known = links_.find(link); known != links_.end()) return known->second;
  const bool is_cable = link < ground_.interconnect_links;
  const bool is_named = is_cable && (is_file() || !ground_.zones.xml.empty());
  if (!is_named && spare_links_used_ == spare_links_)
    throw Error("--network simgrid takes up to {} links for this job, and it needs more", spare_links_);
  const std::string name = is_named ? ground_.topology.link_name(link) : fmt::format("spare {}", spare_links_used_++);
  const int number = links_[link] = engine_->name_link(name, is_cable);
  engine_->set_link(number, ground_.links[link].bandwidth(), ground_.links[link].latency);
  return number;
}

std::pair<int, int> EngineCarrier::hosts_for(const std::vector<LinkId>& links, Ports ports) {
  if (const auto known = routes_.find(links); known != routes_.end()) return known->second;
  const auto route = static_cast<int>(routes_.size());
  if (route == spare_pairs_ * spare_pairs_)
    throw Error("--network simgrid takes up to {} routes for this job, and it needs more", route);
  // So that no host gets more of them than another.
  const int from = first_spare_host_ + route % spare_pairs_;
  const int to = first_spare_host_ + spare_pairs_ + (route / spare_pairs_ + route) % spare_pairs_;
  const auto numbered = [&](std::vector<LinkId> ours) {
    for (LinkId& link : ours) link = number_of(link);
    return ours;
  };
  engine_->add_route(from, to, numbered(links));
  if (has_own_model()) {
    // It may load the way back with acknowledgements.
    Route back;
    ground_.topology.extend(back, ports.to, ports.from);
    std::erase_if(back.links, [&](LinkId link) { return !ground_.links[link].shared; });
    engine_->add_route(to, from, numbered(back.links));
  }
  return routes_[links] = {from, to};
}

EngineCarrier::Activity& EngineCarrier::new_activity(engine::Event* sent, engine::Event& arrived) {
  if (spare_activities_.empty()) spare_activities_.push_back(&activities_.emplace_back());
  Activity& activity = *spare_activities_.back();
  spare_activities_.pop_back();
  activity.owner = this;
  activity.number = activities_begun_++;
  activity.latency = Time{};
  activity.queues.clear();
  activity.controller.reset();
  activity.sent = sent;
  activity.arrived = &arrived;
  return activity;
}

[[gnu::noinline]] bool EngineCarrier::carry(const Transit& transit, Ports ports) {
  // SimGrid's models are of networks, and its platforms have no place for a node's buses.
  const bool takes_node_links = !is_file() && !has_own_model();
  const double growth =
      transit.bytes > 0 ? static_cast<double>(transit.wire_bytes) / static_cast<double>(transit.bytes) : 1;
  Rate limit{transit.limit.bytes_per_second * growth}, alone;
  Time latency = transit.delay;
  in_engine_.clear();
  for (std::size_t at = 0; const LinkId id : transit.route.links) {
    const Link& link = ground_.links[id];
    const bool is_cable = id < ground_.interconnect_links;
    const double slowdown = transit.slowdowns != nullptr ? transit.slowdowns[at++] : 1;
    const Rate rate{link.bandwidth().bytes_per_second * (is_cable ? 1 : growth) / slowdown};
    const bool is_taken = is_cable ? is_file() || link.shared : takes_node_links && link.shared;
    if (is_taken) in_engine_.push_back(id);
    if (!is_taken) latency += link.latency;
    if (!is_taken || slowdown > 1) limit = std::min(limit, rate);
    alone = std::min(alone, rate);
    has_left_out_node_links_ |= !is_taken && link.shared;
  }
  if (is_file() ? !ports.exist() : in_engine_.empty()) return false;

  engine();
  Activity& activity = new_activity(transit.sent, transit.arrived);
  activity.hosts = is_file() ? std::pair(hosts_.at(ports.from), hosts_.at(ports.to)) : hosts_for(in_engine_, ports);
  activity.bytes = transit.wire_bytes;
  activity.limit = limit;
  activity.alone = std::min(alone, limit);
  activity.latency = latency;
  for (const LinkId id : in_engine_) {
    if (ground_.links[id].saturates_gradually) activity.controller = id;
    if (transit.is_message && transit.bytes <= largest_small_message && !has_own_model() && ground_.links[id].shared)
      activity.queues.push_back(id);
  }
  transit.start > ground_.events.now() ? ground_.events.schedule(transit.start, activity) : offer(activity);
  return true;
}

bool EngineCarrier::Queue::is_full() const { return load > fullest_queue - 1e-6; }

void EngineCarrier::offer(Activity& activity) {
  for (const LinkId link : activity.queues) {
    Queue& queue = queues_[link];
    if (queue.is_full()) return void(queue.waiting.emplace(activity.number, &activity));
  }
  use_queues(activity, 1);
  use_controller(activity, 1);
  engine_->transfer(activity.hosts.first, activity.hosts.second, activity.bytes, activity.limit, activity);
}

void EngineCarrier::use_queues(const Activity& activity, int more) {
  for (const LinkId link : activity.queues)
    queues_[link].load += more * activity.alone.bytes_per_second / ground_.links[link].bandwidth().bytes_per_second;
}

void EngineCarrier::use_controller(const Activity& activity, int more) {
  if (!activity.controller) return;
  Controller& controller = controllers_[*activity.controller];
  controller.demand += more * activity.alone.bytes_per_second;
  if ((controller.users += more) == 0) return void(controller.demand = 0);
  const double throughput = ground_.links[*activity.controller].throughput_for(controller.users, controller.demand);
  engine_->set_link(number_of(*activity.controller), Rate{throughput}, Time{});
}

void EngineCarrier::end(Activity& activity, Time latency_left) {
  engine::EventQueue& events = ground_.events;
  if (activity.sent != nullptr) events.schedule(events.now(), *activity.sent);
  events.schedule(events.now() + activity.latency + latency_left, *activity.arrived);
  use_controller(activity, -1);
  use_queues(activity, -1);
  for (const LinkId link : activity.queues) {
    for (Queue& queue = queues_[link]; !queue.waiting.empty() && !queue.is_full();)
      offer(*queue.waiting.extract(queue.waiting.begin()).mapped());
  }
  spare_activities_.push_back(&activity);
}

double EngineCarrier::flops_in_engine(int node) const {
  return is_file() ? ground_.platform.node_flops[node] : nominal_flops;
}

void EngineCarrier::execute(int node, Time alone, engine::Event& done) {
  SimGridEngine& simgrid = engine();
  simgrid.execute(hosts_.at(node), to_seconds(alone) * flops_in_engine(node), new_activity(nullptr, done));
}

void EngineCarrier::occupy(int node, int more) {
  SimGridEngine& simgrid = engine();
  simgrid.occupy(hosts_.at(node), more);
}

double EngineCarrier::ask(int node, HostQuestion question, int state) {
  SimGridEngine& simgrid = engine();
  const double answer = simgrid.ask(hosts_.at(node), question, state);
  return asks_for_a_speed(question) ? answer * ground_.platform.flops_of(node) / flops_in_engine(node) : answer;
}

std::optional<Energy> EngineCarrier::finish(Time end) {
  if (!has_cores()) return std::nullopt;
  Energy energy = engine().finish(end);
  if (!is_file()) energy.unused = 0;
  return energy.hosts + energy.links + energy.unused > 0 ? std::optional(energy) : std::nullopt;
}

std::vector<std::string> EngineCarrier::notes() const {
  std::vector<std::string> notes;
  if (!ground_.zones.obstacle.empty() && ranks_on_node_.size() > 1)
    notes.push_back("SimGrid's engine followed mpiemu's routes, since it has no zone for " + ground_.zones.obstacle);
  if (has_left_out_node_links_) {
    notes.emplace_back(
        "a node's buses and adapters are shared outside SimGrid's engine here, so they limit each transfer between "
        "nodes but not their sum");
  }
  const auto takes_bandwidth = [](const platform::Noise::Traffic& cause) { return cause.takes > 0; };
  if (std::ranges::any_of(ground_.platform.noise.traffic, takes_bandwidth))
    notes.emplace_back("in SimGrid's engine, other users' traffic limits each transfer but not their sum");
  return notes;
}

}  // namespace mpiemu::network
