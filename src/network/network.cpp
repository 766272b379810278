#include "network/network.hpp"

#include <algorithm>

#include "network/flows.hpp"
#include "network/node/router.hpp"
#include "network/other_traffic.hpp"
#include "network/pieces.hpp"
#include "network/simgrid/carrier.hpp"
#include "network/topology.hpp"

namespace mpiemu::network {
namespace {

// Switches choose a way for each packet. Here a transfer chooses up to this often, for segments that are still flows.
constexpr Bytes most_segments = 8;
constexpr Bytes least_segment = 2 * largest_small_message;

class LinkNetwork final : public Network, Pieces::Carrier {
 public:
  LinkNetwork(engine::EventQueue& events, const platform::Platform& platform, Mode mode,
              std::span<const platform::Location> ranks, Count seed)
      : events_(events),
        platform_(platform),
        interconnect_(platform.network),
        mode_(platform.engine.reason.empty() ? mode : Mode::simgrid),
        largest_queued_(mode_ == Mode::flow ? 0 : largest_small_message),
        uses_loopback_(platform.uses_loopback()),
        zones_(mode_ == Mode::simgrid ? Zones::of(platform) : Zones{}),
        topology_(!zones_.xml.empty()
                      ? make_topology(zones_, platform, links_)
                      : std::visit([&](const auto& shape) { return make_topology(shape, platform, links_); },
                                   interconnect_.topology)),
        interconnect_links_(links_.size()),
        in_nodes_(platform, links_, ranks),
        adapters_(interconnect_.message_gap > Time{} ? *platform.nodes * interconnect_.adapters : 0),
        flows_(events, links_, mode_ == Mode::flow),
        other_traffic_(platform.noise, seed),
        is_plain_(!is_adaptive() && interconnect_.stripes == 1 && !other_traffic_.any()),
        backlog_(events, is_plain_ ? 0 : interconnect_links_) {
    links_.build();
    if (mode_ != Mode::simgrid) return;
    engine_ = std::make_unique<EngineCarrier>(
        EngineCarrier::Ground{events, platform, ranks, zones_, *topology_, links_, interconnect_links_});
  }

  [[gnu::flatten]] void send(const Transfer& transfer, engine::Event* sent, engine::Event& arrived) override {
    const bool leaves_node = transfer.from.node != transfer.to.node;
    if (!is_plain_ && leaves_node) [[unlikely]]
      return send_in_pieces(transfer, sent, arrived);
    const Ports ports = find_route(transfer.from, transfer.to, transfer.source);
    start(transfer, ports, leaves_node ? pass_adapters(ports) : events_.now(), transfer.delay, sent, arrived);
  }

  void use_memory(int node, int core, Bytes bytes, Rate limit, engine::Event& done) override {
    const int domain = platform_.node.domain_of(core);
    const auto [reads, writes] = in_nodes_.memory_links(node, domain);
    if (!controllers_) {
      controllers_ = links_.add(Count{*platform_.nodes} * platform_.node.domains(), links_[*reads].bandwidth());
      links_.build();
    }
    const LinkId controller = *controllers_ + node * platform_.node.domains() + domain;
    links_[controller].saturates_gradually = true;
    route_.links = {controller, *reads, *writes};
    route_.distance = Time{};
    const Transit transit{.route = route_,
                          .bytes = bytes,
                          .wire_bytes = bytes,
                          .limit = limit,
                          .start = events_.now(),
                          .arrived = done,
                          .is_message = false};
    if (!engine_ || !engine_->carry(transit, {})) flows_.add(transit);
  }

  Alone observe(const Transfer& transfer) override {
    find_route(transfer.from, transfer.to, transfer.source);
    carried_.resize(links_.size());
    // Otherwise its ways are known only as it travels.
    if (is_plain_ || transfer.from.node == transfer.to.node) count_on_route(transfer.bytes);
    Alone alone{transfer.delay + route_.distance, transfer.bytes / transfer.limit};
    for (const LinkId link : route_.links) {
      const Bytes bytes =
          link < interconnect_links_ ? in_packets(transfer.bytes / stripes_of(transfer)) : transfer.bytes;
      alone.latency += links_[link].latency;
      alone.transmission = std::max(alone.transmission, bytes / links_[link].bandwidth());
    }
    return alone;
  }

  std::vector<LinkUse> busiest_links(std::size_t count) override {
    std::vector<std::pair<double, LinkId>> busy;
    for (LinkId link = 0; link < std::ssize(carried_); ++link) {
      if (carried_[link] > 0)
        busy.emplace_back(-static_cast<double>(carried_[link]) / links_[link].bandwidth().bytes_per_second, link);
    }
    std::ranges::sort(busy);
    std::vector<LinkUse> uses;
    for (std::size_t at = 0; at < std::min(count, busy.size()); ++at)
      uses.push_back({name_of(busy[at].second), carried_[busy[at].second], -busy[at].first});
    return uses;
  }

  std::vector<Hop> route(const platform::Location& from, const platform::Location& to) override {
    find_route(from, to);
    std::vector<Hop> hops;
    for (const LinkId link : route_.links) {
      hops.push_back({name_of(link), links_[link].bandwidth(), links_[link].latency});
    }
    if (route_.distance > Time{}) hops.push_back({"distance", Rate{}, route_.distance});
    return hops;
  }

  int adapter_of(const platform::Location& at) const override { return in_nodes_.adapter_of(at); }

  int hop_count(const platform::Location& from, const platform::Location& to) override {
    find_route(from, to);
    return static_cast<int>(
        std::ranges::count_if(route_.links, [&](LinkId link) { return link < interconnect_links_; }));
  }

  bool had_choice_of_ways() const override { return had_choice_of_ways_; }

  Mode mode() const override { return mode_; }
  Cores* cores() override { return engine_ && engine_->has_cores() ? engine_.get() : nullptr; }
  std::optional<Energy> finish(Time end) override { return engine_ ? engine_->finish(end) : std::nullopt; }
  std::vector<std::string> notes() const override { return engine_ ? engine_->notes() : std::vector<std::string>{}; }

 private:
  // When an adapter can take its next message.
  struct Adapter {
    Time outgoing{};
    Time incoming{};
  };

  bool is_adaptive() const { return interconnect_.routing == platform::Routing::adaptive; }

  std::string name_of(LinkId link) const {
    return link < interconnect_links_ ? topology_->link_name(link) : in_nodes_.link_name(link);
  }

  // Adapters in a node with GPUs may all share one.
  int port_of(int node, int adapter) const {
    return interconnect_.adapters == 1 ? node : node * interconnect_.adapters + adapter;
  }

  // A stripe takes the next adapter among so many neighbours.
  int adapter_for(const platform::Location& at, int stripe) const {
    const int own = in_nodes_.adapter_of(at), stripes = interconnect_.stripes;
    if (stripe == 0) return own;
    const int first = std::min(own / stripes * stripes, interconnect_.adapters - stripes);
    return first + (own - first + stripe) % stripes;
  }

  Ports find_route(const platform::Location& from, const platform::Location& to, Source source = Source::shared_buffer,
                   int stripe = 0, bool by_load = false) {
    route_.links.clear();
    route_.distance = Time{};
    if (from.node == to.node) {
      if (uses_loopback_ && from.device < 0 && to.device < 0) [[unlikely]] {
        topology_->extend(route_, from.node, from.node);
        return {from.node, from.node};
      }
      in_nodes_.extend_within(route_, from, to, source);
      return {};
    }
    const int out = adapter_for(from, stripe), in = adapter_for(to, stripe);
    const Ports ports{port_of(from.node, out), port_of(to.node, in)};
    in_nodes_.extend_out_of(route_, from, out);
    by_load ? topology_->steer(route_, ports.from, ports.to, backlog_)
            : topology_->extend(route_, ports.from, ports.to);
    in_nodes_.extend_into(route_, to, in);
    return ports;
  }

  int stripes_of(const Transfer& transfer) const {
    const int stripes = interconnect_.stripes;
    return transfer.bytes >= std::max<Bytes>(interconnect_.stripe_from, stripes) ? stripes : 1;
  }

  // It also notes whether there has been a choice, which in a graph takes a walk to find out.
  int segments_of(const Transfer& transfer, Bytes of_a_stripe) {
    const Bytes segments = topology_->steers() ? std::clamp<Bytes>(of_a_stripe / least_segment, 1, most_segments) : 1;
    if (segments == 1 && had_choice_of_ways_) return 1;
    const auto port_at = [&](const platform::Location& at) { return port_of(at.node, adapter_for(at, 0)); };
    if (!topology_->has_several_ways(port_at(transfer.from), port_at(transfer.to))) return 1;
    had_choice_of_ways_ = true;
    return static_cast<int>(segments);
  }

  [[gnu::noinline]] void send_in_pieces(const Transfer& transfer, engine::Event* sent, engine::Event& arrived) {
    const int stripes = stripes_of(transfer);
    const int segments = is_adaptive() ? segments_of(transfer, transfer.bytes / stripes) : 1;
    if (stripes == 1 && segments == 1) return carry(transfer, {}, sent, arrived);
    pieces_.send(transfer, stripes, segments, sent, arrived);
  }

  void carry(const Transfer& piece, Pieces::Position position, engine::Event* sent, engine::Event& arrived) override {
    const Ports ports = find_route(piece.from, piece.to, piece.source, position.stripe, is_adaptive());
    if (!carried_.empty()) count_on_route(piece.bytes);
    const Time wait = join_backlogs(in_packets(piece.bytes));
    start(piece, ports, position.segment == 0 ? pass_adapters(ports) : events_.now(), piece.delay + wait, sent, arrived,
          other_traffic_.any() ? slowdowns_.data() : nullptr, position.segments);
  }

  // Finds the slowdowns, and returns the wait behind other users' packets. The first and the last of the
  // interconnect's links are the nodes' own.
  Time join_backlogs(Bytes wire_bytes) {
    const std::vector<LinkId>& links = route_.links;
    const auto is_between_nodes = [&](std::size_t at) { return at < links.size() && links[at] < interconnect_links_; };
    if (other_traffic_.any()) slowdowns_.assign(links.size(), 1);
    Time wait{};
    for (std::size_t at = 0; at < links.size(); ++at) {
      if (!is_between_nodes(at)) continue;
      const Link& link = links_[links[at]];
      double duration = static_cast<double>(wire_bytes) * link.picoseconds_per_byte;
      if (other_traffic_.any()) {
        const bool is_of_a_node = at == 0 || !is_between_nodes(at - 1) || !is_between_nodes(at + 1);
        wait += other_traffic_.delay(links[at], is_of_a_node, events_.now());
        duration *= slowdowns_[at] =
            other_traffic_.slowdown(links[at], is_of_a_node, backlog_.clear_at(links[at]), from_picoseconds(duration));
      }
      if (link.shared) backlog_.add(links[at], from_picoseconds(duration));
    }
    return wait;
  }

  void count_on_route(Bytes bytes) {
    for (const LinkId link : route_.links) carried_[link] += link < interconnect_links_ ? in_packets(bytes) : bytes;
  }

  // On the route in hand.
  void start(const Transfer& transfer, Ports ports, Time when, Time delay, engine::Event* sent, engine::Event& arrived,
             const double* slowdowns = nullptr, int segments = 1) {
    const Transit transit{
        .route = route_,
        .bytes = transfer.bytes,
        .wire_bytes = transfer.from.node != transfer.to.node ? in_packets(transfer.bytes) : transfer.bytes,
        .interconnect_links = interconnect_links_,
        .limit = transfer.limit,
        .start = when,
        .delay = delay,
        .sent = sent,
        .arrived = arrived,
        .slowdowns = slowdowns,
        .segments = segments};
    if (engine_ && engine_->carry(transit, ports)) [[unlikely]]
      return;
    const auto is_shared = [&](LinkId link) { return links_[link].shared; };
    if (transfer.bytes > largest_queued_ && std::ranges::any_of(route_.links, is_shared)) return flows_.add(transit);
    queue(transit);
  }

  Bytes in_packets(Bytes bytes) const {
    const Bytes payload = interconnect_.packet_payload;
    if (payload == 0) return bytes;
    const Count packets = bytes <= payload ? 1 : (bytes + payload - 1) / payload;
    return bytes + packets * interconnect_.packet_overhead;
  }

  Time pass_adapters(Ports ports) {
    if (adapters_.empty()) return events_.now();
    const auto take_turn = [&](Time& next) {
      const Time turn = std::max(next, events_.now());
      next = turn + interconnect_.message_gap;
      return turn;
    };
    return std::max(take_turn(adapters_[ports.from].outgoing), take_turn(adapters_[ports.to].incoming));
  }

  // Joins the queue of every link at once, and has left when the last of them has served it. Were it to book each link
  // for the time when it leaves the one before, links would stand idle while messages wait.
  void queue(const Transit& transit) {
    const Time now = events_.now();
    Time alone = transit.limit.limited() ? transit.bytes / transit.limit : Time{};
    Time served = now;
    Time latency = transit.delay + transit.route.distance;
    for (std::size_t at = 0; const LinkId id : transit.route.links) {
      Link& link = links_[id];
      const Time duration = from_picoseconds(transit.load_on(id, at++) * link.picoseconds_per_byte);
      alone = std::max(alone, duration);
      latency += link.latency;
      if (!link.shared) continue;
      const Time begin = std::max(now, link.free_at);
      const Time for_flows = link.load == Link::no_load ? Time{} : flows_.let_through(link, begin, duration);
      link.free_at = begin + duration;
      served = std::max(served, link.free_at + for_flows);
    }
    const Time left = std::max(served, transit.start + alone);
    if (transit.sent != nullptr) events_.schedule(left, *transit.sent);
    events_.schedule(left + latency, transit.arrived);
  }

  engine::EventQueue& events_;
  const platform::Platform& platform_;
  const platform::Interconnect& interconnect_;
  Mode mode_;
  Bytes largest_queued_;
  bool uses_loopback_;
  Links links_;
  Zones zones_;
  std::unique_ptr<Topology> topology_;
  LinkId interconnect_links_;
  NodeRouter in_nodes_;
  std::vector<Adapter> adapters_;  // by port; none if their message rate is unlimited
  Flows flows_;
  OtherTraffic other_traffic_;
  bool is_plain_;  // transfers travel whole, by a fixed way, and meet only each other
  Backlog backlog_;
  Pieces pieces_{*this};
  std::unique_ptr<EngineCarrier> engine_;
  bool had_choice_of_ways_ = false;
  std::optional<LinkId> controllers_;  // at which the cores of each domain queue, once any does
  std::vector<Bytes> carried_;         // by link, if anyone observes
  Route route_;                        // of the transfer in hand, kept for its memory
  std::vector<double> slowdowns_;      // likewise
};

}  // namespace

std::unique_ptr<Network> make_network(engine::EventQueue& events, const platform::Platform& platform, Mode mode) {
  return std::make_unique<LinkNetwork>(events, platform, mode, std::span<const platform::Location>{},
                                       platform::default_seed);
}

std::unique_ptr<Network> make_network(engine::EventQueue& events, const platform::Machine& machine, Mode mode) {
  return std::make_unique<LinkNetwork>(events, machine.platform, mode, machine.ranks, machine.seed);
}

}  // namespace mpiemu::network
