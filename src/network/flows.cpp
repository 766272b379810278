#include "network/flows.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/installation.hpp"

namespace mpiemu::network {
namespace {

// Bandwidth is shared out at most this often in the life of a flow, unless so few take part that it costs little.
constexpr int rounds_per_flow = 64;
constexpr std::size_t few_flows = 16;
// The burst of small messages that flows do not feel on a link with bandwidth to spare.
constexpr double unfelt_bytes = 256 << 10;

void share_max_min(Competition& competition) {
  static const auto share = [] {
    void* const module = dlopen(installed_path("lib/libmpiemu-simgrid.so").c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (module == nullptr) throw Error("cannot load SimGrid: {}", dlerror());
    return reinterpret_cast<decltype(&mpiemu_share_max_min)>(dlsym(module, "mpiemu_share_max_min"));
  }();
  share(competition);
}

// Capped at 50 days so that it can be added to the clock. A flow that is woken too soon sleeps again.
Time time_for(double bytes, double rate) { return from_picoseconds(std::clamp(bytes * 1e12 / rate, 0.0, 4.32e18)); }

}  // namespace

void Flows::add(const Passage& passage) {
  if (spare_flows_.empty()) spare_flows_.push_back(&flows_.emplace_back(*this));
  Flow& flow = *spare_flows_.back();
  spare_flows_.pop_back();

  flow.size = flow.remaining = static_cast<double>(passage.wire_bytes);
  flow.limit = passage.limit.bytes_per_second * (flow.size / static_cast<double>(passage.bytes));
  flow.latency = passage.delay + passage.route.distance;
  flow.sent = passage.sent;
  flow.arrived = &passage.arrived;
  flow.crossings.clear();
  for (const LinkId id : passage.route.links) {
    const Link& link = links_[id];
    const double weight = static_cast<double>(passage.bytes_on(id)) / flow.size;
    flow.latency += link.latency;
    flow.limit = std::min(flow.limit, link.bandwidth().bytes_per_second / weight);
    if (link.shared) flow.crossings.push_back({.flow = &flow, .link = id, .weight = weight});
  }

  if (passage.start > events_.now()) return set_alarm(flow, passage.start);
  start(flow);
}

Time Flows::let_through(const Link& link, Time begin, Time duration) {
  Load& load = loads_[link.load];
  const double spare_per_used = std::max(load.capacity - load.used, 0.0) / std::max(load.used, 1.0);

  // What the flows lose now, they regain from the bandwidth that lay spare since the last message.
  const double leeway =
      static_cast<double>(load.leeway.count()) + static_cast<double>((begin - link.free_at).count()) * spare_per_used;
  load.leeway = from_picoseconds(std::min(leeway, unfelt_bytes * link.picoseconds_per_byte)) - duration;
  if (load.leeway < Time{}) load.lost -= std::exchange(load.leeway, Time{});

  // The message gets the spare bandwidth, or a share equal to each flow's if that is more.
  const auto flows = static_cast<double>(load.crossings.size());
  return from_picoseconds(static_cast<double>(duration.count()) / std::max(spare_per_used, 1 / flows));
}

void Flows::wake(Flow& flow) {
  if (flow.alarm != events_.now()) return;
  flow.alarm = Time::max();
  if (!flow.running) return start(flow);
  settle(flow);
  if (flow.rate == 0) return;
  const Time left = time_for(flow.remaining, flow.rate);
  if (left > Time{}) return set_alarm(flow, events_.now() + left);
  finish(flow);
}

void Flows::start(Flow& flow) {
  flow.running = true;
  flow.started = flow.settled = events_.now();
  flow.rate = 0;
  double spare = flow.limit;
  double fair_share = flow.limit;
  Time backlog{};
  for (Crossing& crossing : flow.crossings) {
    Link& link = links_[crossing.link];
    if (link.load == Link::no_load) {
      if (spare_loads_.empty()) {
        spare_loads_.push_back(static_cast<int>(loads_.size()));
        loads_.emplace_back();
      }
      link.load = spare_loads_.back();
      spare_loads_.pop_back();
      loads_[link.load].capacity = link.bandwidth().bytes_per_second;
      // No flow has yet paid for the small messages that are queued here.
      backlog = std::max(backlog, link.free_at - events_.now());
    }
    Load& load = loads_[link.load];
    load.crossings.push_back(crossing);
    load.demand += flow.limit * crossing.weight;
    crossing.lost_seen = load.lost;
    if (!load.contended()) continue;
    spare = std::min(spare, (load.capacity - load.used) / crossing.weight);
    fair_share = std::min(fair_share, load.capacity / static_cast<double>(load.crossings.size()));
  }
  flow.remaining += to_seconds(backlog) * flow.limit;
  set_rate(flow, spare > flow.limit * 1e-6 ? spare : 0);

  if (spare == flow.limit) return;
  for (const Crossing& crossing : flow.crossings) {
    if (load_of(crossing).contended()) unsettle(crossing.link, time_for(flow.size, fair_share));
  }
}

void Flows::finish(Flow& flow) {
  const Time now = events_.now();
  for (Crossing& crossing : flow.crossings) {
    Load& load = load_of(crossing);
    if (load.contended()) unsettle(crossing.link, now - flow.started);
    load.crossings.erase(load.crossings.iterator_to(crossing));
    load.used -= flow.rate * crossing.weight;
    load.demand -= flow.limit * crossing.weight;
    if (load.crossings.empty()) {
      load = Load{};
      spare_loads_.push_back(std::exchange(links_[crossing.link].load, Link::no_load));
    }
  }
  flow.running = false;
  spare_flows_.push_back(&flow);
  if (flow.sent != nullptr) events_.schedule(now, *flow.sent);
  events_.schedule(now + flow.latency, *flow.arrived);
}

void Flows::settle(Flow& flow) {
  Time held_up{};
  for (Crossing& crossing : flow.crossings) {
    const Time lost = load_of(crossing).lost;
    held_up = std::max(held_up, lost - std::exchange(crossing.lost_seen, lost));
  }
  flow.remaining -= flow.rate * to_seconds(events_.now() - flow.settled - held_up);
  flow.settled = events_.now();
}

// The flow must be settled.
void Flows::set_rate(Flow& flow, double rate) {
  for (const Crossing& crossing : flow.crossings) load_of(crossing).used += (rate - flow.rate) * crossing.weight;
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
  const Time due = std::max(events_.now(), last_round_ + std::min(grid_, flow_duration / rounds_per_flow));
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

  std::size_t flows = 0;
  Time shortest = Time::max();
  for (const LinkId link : unsettled_) {
    if (links_[link].load == Link::no_load) continue;
    Load& load = loads_[links_[link].load];
    load.unsettled = false;
    for (const Crossing& crossing : load.crossings) {
      if (crossing.flow->round == round_) continue;
      gather_rivals(*crossing.flow);
      share_among_rivals();
      flows += rivals_.size();
      for (const Flow* flow : rivals_) {
        shortest = std::min(shortest, now - flow->started + time_for(flow->remaining, flow->rate));
      }
    }
  }
  unsettled_.clear();
  last_round_ = now;
  grid_ = exact_ || flows <= few_flows ? Time{} : shortest / rounds_per_flow;
}

// A breadth-first search over contended links, which states the competition as it goes.
void Flows::gather_rivals(Flow& first) {
  competition_.capacities.clear();
  competition_.flows.clear();
  competition_.uses.clear();
  rivals_.assign(1, &first);
  first.round = round_;
  for (std::size_t next = 0; next < rivals_.size(); ++next) {
    const Flow& flow = *rivals_[next];
    int uses = 0;
    for (const Crossing& crossing : flow.crossings) {
      Load& load = load_of(crossing);
      if (!load.contended()) continue;
      if (std::exchange(load.round, round_) != round_) {
        load.index = static_cast<int>(competition_.capacities.size());
        competition_.capacities.push_back(load.capacity);
        for (const Crossing& other : load.crossings) {
          if (std::exchange(other.flow->round, round_) != round_) rivals_.push_back(other.flow);
        }
      }
      competition_.uses.push_back({load.index, crossing.weight});
      ++uses;
    }
    competition_.flows.push_back({.limit = flow.limit, .uses = uses, .rate = flow.limit});
  }
}

void Flows::share_among_rivals() {
  if (!competition_.uses.empty()) share_max_min(competition_);
  for (std::size_t index = 0; index < rivals_.size(); ++index) {
    Flow& flow = *rivals_[index];
    settle(flow);
    set_rate(flow, competition_.flows[index].rate);
  }
}

}  // namespace mpiemu::network
