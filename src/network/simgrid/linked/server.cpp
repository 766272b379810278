// Carries out the simulator's orders in SimGrid's engine, through S4U. One actor, the driver, reads them, and lets time
// pass only as far as the simulator allows.

#include <cmath>
#include <deque>
#include <map>
#include <sstream>

#include "network/simgrid/linked/meter.hpp"
#include "network/simgrid/linked/roles.hpp"

namespace mpiemu::network {
namespace {

[[noreturn]] void quit_for_failure_of(const std::string& what) {
  std::ostringstream text;
  text << what << " is down at " << s4u::Engine::get_clock() << " s, which ends an MPI job";
  quit(text.str());
}

class Server {
 public:
  Server(s4u::Engine& engine, const std::string& platform, Channel& channel)
      : channel_(channel), setup_(channel.take<EngineSetup>()), is_library_(platform != helper_input) {
    if (setup_.counts_energy) meter_.emplace(setup_, busy_links_);
    engine.load_platform(platform);
    engine.seal_platform();
    when_switched<s4u::Host>([this](const s4u::Host& host) {
      if (!host.is_on() && hosts_with_ranks_.contains(&host)) quit_for_failure_of("host " + host.get_name());
    });
    when_switched<s4u::Link>([this](const s4u::Link& link) {
      if (!link.is_on() && busy_links_.contains(&link)) quit_for_failure_of("link " + link.get_name());
    });
    obey(channel_.take<Order>());
    start_actor(*places_.at(0).host, [this] { drive(); });
    // Ranks that compute are actors too, and need little.
    s4u::Engine::set_config("contexts/stack-size:64");
    engine.run();
  }

 private:
  // A host, with an actor that sends and receives there. Only a mailbox lets a transfer have a limit of its own.
  struct Place {
    s4u::Host* host;
    std::deque<std::function<void()>> tasks;
    s4u::SemaphorePtr bell;
    bool is_awake = false;
    std::vector<s4u::ActorPtr> occupiers;
  };

  struct OpenTransfer {
    s4u::Mailbox* mailbox = nullptr;
    s4u::CommPtr put;
    s4u::CommPtr get;
    void* received = nullptr;
    std::vector<s4u::Link*> route;
  };

  void drive() try {
    news_ = s4u::Semaphore::create(0);
    for (;;) obey(channel_.take<Order>());
  } catch (const Channel::Closed&) {
    quit();
  }

  void obey(Order order) {
    switch (order) {
      case Order::name_host: return name_host();
      case Order::name_link: return name_link();
      case Order::set_link: return set_link();
      case Order::add_route: return add_route();
      case Order::skip_to: return advance(channel_.take<Time>());
      case Order::transfer: return transfer(channel_.take<TransferOrder>());
      case Order::execute: return execute();
      case Order::occupy: return occupy();
      case Order::ask: channel_.put(answer()); break;
      case Order::advance:
        advance(channel_.take<Time>());
        channel_.put(from_seconds(s4u::Engine::get_clock()), std::exchange(ended_, {}));
        break;
      case Order::finish: channel_.put(meter_ ? meter_->total(hosts_with_ranks_) : Energy{}); break;
    }
    channel_.flush();
  }

  Place& take_place() { return places_.at(channel_.take<int>()); }

  void name_host() {
    s4u::Host* const host = places_.emplace_back(Place{s4u::Host::by_name(channel_.take<std::string>())}).host;
    if (!channel_.take<bool>()) return;
    if (!host->is_on()) quit_for_failure_of("host " + host->get_name());
    hosts_with_ranks_.insert(host);
  }

  void name_link() {
    links_.push_back(s4u::Link::by_name(channel_.take<std::string>()));
    if (!channel_.take<bool>() && meter_) meter_->exempt(*links_.back());
  }

  void set_link() {
    s4u::Link& link = *links_.at(channel_.take<int>());
    const double bandwidth = channel_.take<Rate>().bytes_per_second, latency = to_seconds(channel_.take<Time>());
    // Wi-Fi links refuse even the figures that they have.
    if (std::abs(bandwidth / link.get_bandwidth() - 1) > 1e-12) link.set_bandwidth(bandwidth);
    if (std::abs(latency - link.get_latency()) > 1e-12) link.set_latency(latency);
  }

  void add_route() {
    const s4u::Host& from = *take_place().host;
    const s4u::Host& to = *take_place().host;
    std::vector<s4u::LinkInRoute> route;
    for (const int link : channel_.take<std::vector<int>>()) route.emplace_back(links_.at(link));
    from.get_englobing_zone()->add_bypass_route(from.get_netpoint(), to.get_netpoint(), nullptr, nullptr, route);
  }

  void transfer(const TransferOrder& order) {
    Place &from = places_.at(order.from), &to = places_.at(order.to);
    if (std::ssize(transfers_) <= order.id) transfers_.resize(order.id + 1);
    OpenTransfer& open = transfers_[order.id];
    if (open.mailbox == nullptr) open.mailbox = s4u::Mailbox::by_name(std::to_string(order.id));
    double latency = 0;
    open.route.clear();
    from.host->route_to(to.host, open.route, &latency);
    const Ended ended{order.id, setup_.pays_latency ? Time{} : from_seconds(latency)};
    if (open.route.empty() && !setup_.pays_latency) return pass(from, order, ended);
    enter_links(open.route, *from.host, *to.host);

    const auto on_arrival = [this, &open, &from, &to, ended](auto* /*comm*/, void* /*data*/, std::size_t /*size*/) {
      leave_links(open.route);
      give(from, [&open] { std::exchange(open.put, nullptr)->wait(); });
      give(to, [this, &open, ended] {
        std::exchange(open.get, nullptr)->wait();
        report(ended);
      });
    };
    give(to, [&open, on_arrival] {
      open.get = open.mailbox->get_init()->set_dst_data(&open.received, sizeof(void*));
      open.get->set_copy_data_callback(on_arrival)->start();
    });
    give(from, [&open, on_arrival, order] {
      open.put = open.mailbox->put_init(&open, order.bytes);
      if (order.limit.limited()) open.put->set_rate(order.limit.bytes_per_second);
      open.put->set_copy_data_callback(on_arrival)->start();
    });
  }

  // Without links or latency, SimGrid would never end it.
  void pass(Place& from, const TransferOrder& order, Ended ended) {
    start_actor(*from.host, [=, this] {
      s4u::this_actor::sleep_for(to_seconds(order.bytes / order.limit));
      report(ended);
    });
  }

  void enter_links(const std::vector<s4u::Link*>& route, const s4u::Host& from, const s4u::Host& to) {
    for (s4u::Link* const link : route) {
      if (!link->is_on()) quit_for_failure_of("link " + link->get_name());
      ++busy_links_[link];
      if (meter_) meter_->add(*link);
      if (link->get_sharing_policy() == s4u::Link::SharingPolicy::WIFI) {
        // XML cannot say at which of a link's rates a station is.
        if (!is_library_ && link == route.front()) link->set_host_wifi_rate(&from, 0);
        if (!is_library_ && link == route.back()) link->set_host_wifi_rate(&to, 0);
      } else if (setup_.links_vary && !setup_.pays_latency &&
                 widened_.try_emplace(link, link->get_bandwidth()).second) {
        // SimGrid holds a transfer to the bandwidth that its links have at its start, although they may gain more.
        link->set_bandwidth(1e30);
      }
    }
  }

  void leave_links(const std::vector<s4u::Link*>& route) {
    for (const s4u::Link* const link : route) {
      if (--busy_links_[link] == 0) busy_links_.erase(link);
    }
  }

  void execute() {
    const int id = channel_.take<int>();
    s4u::Host& host = *take_place().host;
    start_actor(host, [this, id, flops = channel_.take<double>()] {
      s4u::this_actor::execute(flops);
      report({id, Time{}});
    });
  }

  void occupy() {
    Place& place = take_place();
    const auto wanted = std::ssize(place.occupiers) + channel_.take<int>();
    while (std::ssize(place.occupiers) < wanted)
      place.occupiers.push_back(start_actor(*place.host, [] { s4u::this_actor::execute(1e200); }));
    for (; std::ssize(place.occupiers) > wanted; place.occupiers.pop_back()) place.occupiers.back()->kill();
  }

  double answer() {
    s4u::Host& host = *take_place().host;
    const auto question = channel_.take<HostQuestion>();
    const auto state = static_cast<unsigned long>(channel_.take<int>());
    if (state >= host.get_pstate_count()) return NAN;
    switch (question) {
      case HostQuestion::speed: return host.get_speed();
      case HostQuestion::speed_in_state: return host.get_pstate_speed(state);
      case HostQuestion::states: return static_cast<double>(host.get_pstate_count());
      case HostQuestion::state: return static_cast<double>(host.get_pstate());
      case HostQuestion::enter_state: host.set_pstate(state); return 0;
      case HostQuestion::joules: return meter_ ? EnergyMeter::of_host(host).value_or(NAN) : NAN;
    }
    return NAN;
  }

  void give(Place& place, std::function<void()> task) {
    ++open_tasks_;
    place.tasks.push_back(std::move(task));
    if (std::exchange(place.is_awake, true)) return;
    if (place.bell) return place.bell->release();
    place.bell = s4u::Semaphore::create(0);
    start_actor(*place.host, [this, &place] {
      for (;; place.bell->acquire()) {
        for (; !place.tasks.empty(); place.tasks.pop_front(), --open_tasks_) place.tasks.front()();
        place.is_awake = false;
      }
    });
  }

  void report(Ended ended) {
    ended_.push_back(ended);
    if (ended_.size() == 1) news_->release();
  }

  void finish_tasks() {
    while (open_tasks_ > 0) s4u::this_actor::yield();
  }

  // Until then, or until something ends.
  void advance(Time until) {
    finish_tasks();
    for (const auto& [link, bandwidth] : std::exchange(widened_, {})) link->set_bandwidth(bandwidth);
    if (meter_) meter_->note_bandwidths();
    const double end = to_seconds(until);
    for (double now = s4u::Engine::get_clock(); ended_.empty() && end - now > precision_;
         now = s4u::Engine::get_clock()) {
      if (now >= precise_until_ / 2) coarsen();
      news_->acquire_timeout(std::min(end, precise_until_) - now);
      finish_tasks();
    }
  }

  // SimGrid's clock is a double, and it would never meet a date that is told apart more finely than that.
  void coarsen() {
    precise_until_ = std::max(2 * precise_until_, 128.0);
    precision_ = std::ldexp(precise_until_, -50);
    s4u::Engine::set_config(time_precision, precision_);
  }

  Channel& channel_;
  EngineSetup setup_;
  bool is_library_;
  std::optional<EnergyMeter> meter_;
  std::deque<Place> places_;
  std::vector<s4u::Link*> links_;
  std::deque<OpenTransfer> transfers_;  // by id
  std::set<const s4u::Host*> hosts_with_ranks_;
  EnergyMeter::BusyLinks busy_links_;
  std::map<s4u::Link*, double> widened_;  // with their true bandwidth
  int open_tasks_ = 0;
  s4u::SemaphorePtr news_;
  std::vector<Ended> ended_;
  double precision_ = 0;
  double precise_until_ = 0;
};

}  // namespace

void obey_orders(s4u::Engine& engine, const std::string& platform, Channel& channel) {
  Server(engine, platform, channel);
}

}  // namespace mpiemu::network
