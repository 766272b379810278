#include "network/network.hpp"

#include <algorithm>

#include "network/flows.hpp"
#include "network/node/router.hpp"
#include "network/topology.hpp"

namespace mpiemu::network {
namespace {

// Up to here a message holds a link for about a microsecond, and little is lost by serving messages in turn.
constexpr Bytes largest_small_message = 16 << 10;

class LinkNetwork final : public Network {
 public:
  LinkNetwork(engine::EventQueue& events, const platform::Platform& platform, Mode mode)
      : events_(events),
        platform_(platform),
        interconnect_(platform.network),
        largest_queued_(mode == Mode::hybrid ? largest_small_message : 0),
        topology_(std::visit([&](const auto& shape) { return make_topology(shape, platform, links_); },
                             interconnect_.topology)),
        interconnect_links_(links_.size()),
        in_nodes_(platform, links_),
        adapters_(interconnect_.message_gap > Time{} ? *platform.nodes : 0),
        flows_(events, links_, mode == Mode::flow) {
    links_.build();
  }

  void send(const Transfer& transfer, engine::Event* sent, engine::Event& arrived) override {
    find_route(transfer.from, transfer.to, transfer.source);
    const bool leaves_node = transfer.from.node != transfer.to.node;
    const Transit transit{.route = route_,
                          .bytes = transfer.bytes,
                          .wire_bytes = leaves_node ? in_packets(transfer.bytes) : transfer.bytes,
                          .interconnect_links = interconnect_links_,
                          .limit = transfer.limit,
                          .start = leaves_node ? pass_adapters(transfer) : events_.now(),
                          .delay = transfer.delay,
                          .sent = sent,
                          .arrived = arrived};
    const auto is_shared = [&](LinkId link) { return links_[link].shared; };
    if (transfer.bytes > largest_queued_ && std::ranges::any_of(route_.links, is_shared)) return flows_.add(transit);
    queue(transit);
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
    flows_.add({.route = route_,
                .bytes = bytes,
                .wire_bytes = bytes,
                .limit = limit,
                .start = events_.now(),
                .arrived = done});
  }

  Alone observe(const Transfer& transfer) override {
    find_route(transfer.from, transfer.to, transfer.source);
    Alone alone{transfer.delay + route_.distance, transfer.bytes / transfer.limit};
    carried_.resize(links_.size());
    for (const LinkId link : route_.links) {
      const Bytes bytes = link < interconnect_links_ ? in_packets(transfer.bytes) : transfer.bytes;
      carried_[link] += bytes;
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

  int hop_count(const platform::Location& from, const platform::Location& to) override {
    find_route(from, to);
    return static_cast<int>(
        std::ranges::count_if(route_.links, [&](LinkId link) { return link < interconnect_links_; }));
  }

 private:
  // When an adapter can take its next message.
  struct Adapter {
    Time outgoing{};
    Time incoming{};
  };

  std::string name_of(LinkId link) const {
    return link < interconnect_links_ ? topology_->link_name(link) : in_nodes_.link_name(link);
  }

  void find_route(const platform::Location& from, const platform::Location& to, Source source = Source::shared_buffer) {
    route_.links.clear();
    route_.distance = Time{};
    if (from.node == to.node) return in_nodes_.extend_within(route_, from, to, source);
    in_nodes_.extend_out_of(route_, from);
    topology_->extend(route_, from.node, to.node);
    in_nodes_.extend_into(route_, to);
  }

  Bytes in_packets(Bytes bytes) const {
    const Bytes payload = interconnect_.packet_payload;
    if (payload == 0) return bytes;
    const Count packets = bytes <= payload ? 1 : (bytes + payload - 1) / payload;
    return bytes + packets * interconnect_.packet_overhead;
  }

  Time pass_adapters(const Transfer& transfer) {
    if (adapters_.empty()) return events_.now();
    const auto take_turn = [&](Time& next) {
      const Time turn = std::max(next, events_.now());
      next = turn + interconnect_.message_gap;
      return turn;
    };
    return std::max(take_turn(adapters_[transfer.from.node].outgoing), take_turn(adapters_[transfer.to.node].incoming));
  }

  // Joins the queue of every link at once, and has left when the last of them has served it. Were it to book each link
  // for the time when it leaves the one before, links would stand idle while messages wait.
  void queue(const Transit& transit) {
    const Time now = events_.now();
    Time alone = transit.limit.limited() ? transit.bytes / transit.limit : Time{};
    Time served = now;
    Time latency = transit.delay + transit.route.distance;
    for (const LinkId id : transit.route.links) {
      Link& link = links_[id];
      const Time duration = from_picoseconds(static_cast<double>(transit.bytes_on(id)) * link.picoseconds_per_byte);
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
  Bytes largest_queued_;
  Links links_;
  std::unique_ptr<Topology> topology_;
  LinkId interconnect_links_;
  NodeRouter in_nodes_;
  std::vector<Adapter> adapters_;  // by node; none if their message rate is unlimited
  Flows flows_;
  std::optional<LinkId> controllers_;  // at which the cores of each domain queue, once any does
  std::vector<Bytes> carried_;         // by link, if anyone observes
  Route route_;                        // of the transfer in hand, kept for its memory
};

}  // namespace

std::unique_ptr<Network> make_network(engine::EventQueue& events, const platform::Platform& platform, Mode mode) {
  return std::make_unique<LinkNetwork>(events, platform, mode);
}

}  // namespace mpiemu::network
