#include "network/flows.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <utility>

namespace mpiemu::network {
namespace {

// Bandwidth is shared out at most this often in the life of a flow, unless so few take part that it costs little.
constexpr int rounds_per_flow = 64;
constexpr std::size_t few_flows = 16;
// Among more than these, the life that counts is not the shortest but the harmonic mean, so that a flow costs the same
// however large the machine is.
constexpr std::size_t many_flows = 1 << 14;
// The burst of small messages that flows do not feel on a link with bandwidth to spare.
constexpr double burst_bytes = 256 << 10;

// Capped at 50 days so that it can be added to the clock. A flow that is woken too soon sleeps again.
Time time_for(double bytes, double rate) { return from_picoseconds(std::clamp(bytes * 1e12 / rate, 0.0, 4.32e18)); }

}  // namespace

[[gnu::noinline]] void Flows::add(const Transit& transit) {
  if (spare_flows_.empty()) spare_flows_.push_back(&flows_.emplace_back(*this));
  Flow& flow = *spare_flows_.back();
  spare_flows_.pop_back();

  flow.size = flow.remaining = static_cast<double>(transit.wire_bytes);
  flow.latency = transit.delay + transit.route.distance;
  for (const LinkId id : transit.route.links) flow.latency += links_[id].latency;
  flow.number = flows_added_++;
  flow.segments = transit.segments;
  flow.sent = transit.sent;
  flow.arrived = &transit.arrived;
  flow.group = &group_for(transit);
  ++flow.group->members;

  if (transit.start > events_.now()) return set_alarm(flow, transit.start);
  start(flow);
}

Flows::FlowGroup& Flows::group_for(const Transit& transit) {
  if (spare_groups_.empty()) spare_groups_.push_back(&groups_.emplace_back());
  FlowGroup& fresh = *spare_groups_.back();
  const auto size = static_cast<double>(transit.wire_bytes);
  fresh.limit = transit.limit.bytes_per_second * (size / static_cast<double>(transit.bytes));
  fresh.keeps_order = transit.is_message && transit.bytes <= largest_small_message;
  fresh.traversals.clear();
  fresh.key = boost::hash_value(transit.bytes);
  for (std::size_t at = 0; at < transit.route.links.size(); ++at) {
    const LinkId id = transit.route.links[at];
    const Link& link = links_[id];
    const double weight = transit.load_on(id, at) / size;
    fresh.limit = std::min(fresh.limit, link.bandwidth().bytes_per_second / weight);
    if (!link.shared) continue;
    fresh.traversals.push_back({.group = &fresh, .link = id, .weight = weight});
    boost::hash_combine(fresh.key, id);
  }

  const auto [entry, is_new] = groups_by_key_.try_emplace(fresh.key, &fresh);
  FlowGroup& known = *entry->second;
  const auto are_alike = [](const Traversal& a, const Traversal& b) {
    return a.link == b.link && a.weight == b.weight;
  };
  if (!is_new && known.limit == fresh.limit && known.keeps_order == fresh.keeps_order &&
      std::ranges::equal(known.traversals, fresh.traversals, are_alike))
    return known;
  entry->second = &fresh;
  spare_groups_.pop_back();
  return fresh;
}

Time Flows::let_through(const Link& link, Time begin, Time duration) {
  Load& load = loads_[link.load];
  const double spare_per_used = std::max(load.capacity - load.used, 0.0) / std::max(load.used, 1.0);

  // What the flows lose now, they regain from the bandwidth that lay spare since the last message.
  const double credit =
      static_cast<double>(load.credit.count()) + static_cast<double>((begin - link.free_at).count()) * spare_per_used;
  load.credit = from_picoseconds(std::min(credit, burst_bytes * link.picoseconds_per_byte)) - duration;
  if (load.credit < Time{}) load.lost -= std::exchange(load.credit, Time{});

  // The message gets the spare bandwidth, or a share equal to each flow's if that is more.
  return from_picoseconds(static_cast<double>(duration.count()) / std::max(spare_per_used, 1.0 / load.flows));
}

void Flows::wake(Flow& flow) {
  if (flow.alarm != events_.now()) return;
  flow.alarm = Time::max();
  if (!flow.running) return start(flow);
  count_stalls(*flow.group);
  settle(flow);
  if (flow.rate == 0) return;
  const Time left = time_for(flow.remaining, flow.rate);
  if (left > Time{}) return set_alarm(flow, events_.now() + left);
  finish(flow);
}

// Returns how long the small messages take that are queued where no flow has yet paid for them.
Time Flows::occupy_links(FlowGroup& group) {
  Time backlog{};
  for (Traversal& traversal : group.traversals) {
    Link& link = links_[traversal.link];
    if (link.load == Link::no_load) {
      if (spare_loads_.empty()) {
        spare_loads_.push_back(static_cast<int>(loads_.size()));
        loads_.emplace_back();
      }
      link.load = spare_loads_.back();
      spare_loads_.pop_back();
      loads_[link.load].capacity = link.bandwidth().bytes_per_second;
      backlog = std::max(backlog, link.free_at - events_.now());
    }
    traversal.load = link.load;
    load_of(traversal).traversals.push_back(traversal);
    traversal.lost_seen = load_of(traversal).lost;
  }
  return backlog;
}

void Flows::start(Flow& flow) {
  FlowGroup& group = *flow.group;
  if (group.running.empty()) flow.remaining += to_seconds(occupy_links(group)) * group.limit;
  count_stalls(group);
  group.running.push_back(&flow);
  flow.running = true;
  flow.started = flow.settled = events_.now();
  flow.stalled_seen = group.stalled;
  double fair_share = group.limit;
  for (const Traversal& traversal : group.traversals) {
    Load& load = load_of(traversal);
    ++load.flows;
    load.demand += group.limit * traversal.weight;
    adapt_capacity(traversal);
    if (load.contended()) fair_share = std::min(fair_share, load.capacity / load.flows);
  }
  set_rate(flow, spare_for(group));
  use(group, flow.rate);

  if (flow.rate == group.limit) return;
  for (const Traversal& traversal : group.traversals) {
    if (load_of(traversal).contended()) unsettle(traversal.link, time_for(flow.size * flow.segments, fair_share));
  }
}

void Flows::finish(Flow& flow) {
  const Time now = events_.now();
  FlowGroup& group = *flow.group;
  group.running.erase(std::ranges::find(group.running, &flow));
  use(group, -flow.rate);
  for (Traversal& traversal : group.traversals) {
    Load& load = load_of(traversal);
    if (load.contended()) unsettle(traversal.link, (now - flow.started) * flow.segments);
    if (group.running.empty()) load.traversals.erase(load.traversals.iterator_to(traversal));
    load.demand -= group.limit * traversal.weight;
    if (--load.flows == 0) {
      load = Load{};
      spare_loads_.push_back(std::exchange(links_[traversal.link].load, Link::no_load));
    } else {
      adapt_capacity(traversal);
    }
  }
  if (--group.members == 0) {
    const auto entry = groups_by_key_.find(group.key);
    if (entry != groups_by_key_.end() && entry->second == &group) groups_by_key_.erase(entry);
    spare_groups_.push_back(&group);
  }
  flow.running = false;
  spare_flows_.push_back(&flow);
  if (flow.sent != nullptr) events_.schedule(now, *flow.sent);
  events_.schedule(now + flow.latency, *flow.arrived);
}

void Flows::adapt_capacity(const Traversal& traversal) {
  const Link& link = links_[traversal.link];
  if (!link.saturates_gradually) return;
  Load& load = load_of(traversal);
  load.capacity = link.throughput_for(load.flows, load.demand);
}

void Flows::count_stalls(FlowGroup& group) {
  Time longest{};
  for (Traversal& traversal : group.traversals) {
    const Time lost = load_of(traversal).lost;
    longest = std::max(longest, lost - std::exchange(traversal.lost_seen, lost));
  }
  group.stalled += longest;
}

// Its group's stalls must be counted.
void Flows::settle(Flow& flow) {
  const Time stalled = flow.group->stalled - std::exchange(flow.stalled_seen, flow.group->stalled);
  flow.remaining -= flow.rate * to_seconds(events_.now() - flow.settled - stalled);
  flow.settled = events_.now();
}

void Flows::use(const FlowGroup& group, double more) {
  for (const Traversal& traversal : group.traversals) load_of(traversal).used += more * traversal.weight;
}

// The flow must be settled.
void Flows::set_rate(Flow& flow, double rate) {
  flow.rate = rate;
  if (rate > 0) set_alarm(flow, events_.now() + time_for(flow.remaining, rate));
}

// An earlier alarm stays: the flow then finds bytes left, and sets the next.
void Flows::set_alarm(Flow& flow, Time time) {
  if (time >= flow.alarm) return;
  flow.alarm = time;
  events_.schedule(time, flow);
}

void Flows::unsettle(LinkId link, Time flow_duration) {
  if (!std::exchange(loads_[links_[link].load].unsettled, true)) unsettled_.push_back(link);
  const Time due =
      std::max(events_.now(), last_round_ + std::clamp(flow_duration / rounds_per_flow, least_pause_, grid_));
  if (due >= next_round_) return;
  next_round_ = due;
  events_.schedule(due, *this);
}

// A round of sharing, among all flows that contended links couple to the unsettled ones.
void Flows::fire() {
  const Time now = events_.now();
  if (now != next_round_) return;
  next_round_ = Time::max();
  ++round_;

  Lifetimes lifetimes;
  for (const LinkId link : unsettled_) {
    if (links_[link].load == Link::no_load) continue;
    Load& load = loads_[links_[link].load];
    load.unsettled = false;
    for (const Traversal& traversal : load.traversals) {
      if (traversal.group->round == round_) continue;
      gather_component(*traversal.group);
      share_in_component(lifetimes);
    }
  }
  unsettled_.clear();
  last_round_ = now;
  const bool are_many = !exact_ && lifetimes.flows > many_flows;
  const double mean_life = are_many ? static_cast<double>(lifetimes.flows) / lifetimes.ends_per_picosecond : 0;
  least_pause_ = from_picoseconds(mean_life / rounds_per_flow);
  grid_ =
      exact_ || lifetimes.flows <= few_flows ? Time{} : std::max(lifetimes.shortest / rounds_per_flow, least_pause_);
}

// A breadth-first search over contended links, which states the problem as it goes.
void Flows::gather_component(FlowGroup& first) {
  problem_.capacities.clear();
  problem_.flows.clear();
  problem_.uses.clear();
  component_.assign(1, &first);
  first.round = round_;
  for (std::size_t next = 0; next < component_.size(); ++next) {
    const FlowGroup& group = *component_[next];
    int uses = 0;
    for (const Traversal& traversal : group.traversals) {
      Load& load = load_of(traversal);
      if (!load.contended()) continue;
      if (std::exchange(load.round, round_) != round_) {
        load.index = static_cast<int>(problem_.capacities.size());
        problem_.capacities.push_back(load.capacity);
        for (const Traversal& other : load.traversals) {
          if (std::exchange(other.group->round, round_) != round_) component_.push_back(other.group);
        }
      }
      problem_.uses.push_back({load.index, traversal.weight * static_cast<double>(group.running.size())});
      ++uses;
    }
    problem_.flows.push_back({.limit = group.limit, .uses = uses, .rate = group.limit});
  }
}

void Flows::share_in_component(Lifetimes& lifetimes) {
  if (!problem_.uses.empty()) share_max_min(problem_);
  for (std::size_t index = 0; index < component_.size(); ++index) {
    if (index + 1 < component_.size()) {
      for (const Flow* next : component_[index + 1]->running) {
        __builtin_prefetch(&next->group);
        __builtin_prefetch(&next->alarm);
      }
    }
    FlowGroup& group = *component_[index];
    const double rate = problem_.flows[index].rate;
    count_stalls(group);
    if (group.keeps_order) {
      in_order_.insert(in_order_.end(), group.running.begin(), group.running.end());
      continue;
    }
    double more = 0;
    for (Flow* flow : group.running) {
      settle(*flow);
      more += rate - flow->rate;
      set_rate(*flow, rate);
      lifetimes.add((events_.now() - flow->started) * flow->segments +
                    time_for(flow->remaining * flow->segments, rate));
    }
    use(group, more);
  }
  if (!in_order_.empty()) serve_in_order();
}

// Each in turn gets all that the bulk transfers and the older messages have left on its links.
void Flows::serve_in_order() {
  for (Flow* const flow : in_order_) {
    settle(*flow);
    if (flow->rate > 0) use(*flow->group, -flow->rate);
  }
  std::ranges::sort(in_order_, {}, &Flow::number);
  for (Flow* const flow : in_order_) {
    set_rate(*flow, spare_for(*flow->group));
    if (flow->rate > 0) use(*flow->group, flow->rate);
  }
  in_order_.clear();
}

double Flows::spare_for(const FlowGroup& group) {
  double spare = group.limit;
  for (const Traversal& traversal : group.traversals) {
    const Load& load = load_of(traversal);
    if (load.contended()) spare = std::min(spare, (load.capacity - load.used) / traversal.weight);
  }
  return spare > group.limit * 1e-6 ? spare : 0;
}

}  // namespace mpiemu::network
