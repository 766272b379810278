// Tells the simulator a platform's hosts, links and routes.

#include <simgrid/kernel/routing/NetPoint.hpp>
#include <simgrid/kernel/routing/StarZone.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <unordered_map>

#include "network/links.hpp"
#include "network/simgrid/linked/roles.hpp"
#include "network/simgrid/protocol.hpp"

namespace mpiemu::network {
namespace {

namespace s4u = simgrid::s4u;
namespace routing = simgrid::kernel::routing;
using KernelLink = simgrid::kernel::resource::StandardLinkImpl;

class Reader {
 public:
  Reader(s4u::Engine& engine, const std::string& platform, Channel& channel) : channel_(channel) {
    // The engine lists and announces hosts by name, which would put node-10 before node-2.
    routing::NetPoint::on_creation.connect([this](const routing::NetPoint& point) {
      if (point.is_host()) declared_.push_back(point.get_name());
    });
    engine.load_platform(platform);
    engine.seal_platform();
    for (const std::string& name : declared_) hosts_.push_back(engine.host_by_name(name));
    links_ = engine.get_all_links();
    link_ids_.reserve(links_.size());
    for (const s4u::Link* link : links_) link_ids_.emplace(link->get_impl(), link_ids_.size());
    default_loopback_ = link_ids_.at(s4u::Link::by_name("__loopback__")->get_impl());
  }

  void serve(bool may_be_star) {
    channel_.put(hosts_.size());
    for (const s4u::Host* host : hosts_) channel_.put(host->get_name(), host->get_core_count(), host->get_speed());
    channel_.put(links_.size());
    for (const s4u::Link* link : links_) {
      channel_.put(link->get_name(), Rate{link->get_bandwidth()}, from_seconds(link->get_latency()),
                   link->get_sharing_policy() != s4u::Link::SharingPolicy::FATPIPE);
    }

    const routing::NetPoint* const centre = may_be_star ? centre_of_star() : nullptr;
    channel_.put(centre != nullptr);
    if (centre == nullptr) return answer_questions();
    for (const s4u::Host* host : hosts_) {
      channel_.put(route(host->get_netpoint(), centre).links, route(centre, host->get_netpoint()).links,
                   route_to_itself(*host).links);
    }
    channel_.flush();
  }

 private:
  // The router of a flat cluster that holds all the hosts.
  const routing::NetPoint* centre_of_star() const {
    if (hosts_.empty()) return nullptr;
    const routing::NetZoneImpl* const zone = hosts_.front()->get_netpoint()->get_englobing_zone();
    if (typeid(*zone) != typeid(routing::StarZone)) return nullptr;
    for (const s4u::Host* host : hosts_) {
      if (host->get_netpoint()->get_englobing_zone() != zone) return nullptr;
    }
    for (const routing::NetPoint* point : zone->get_vertices()) {
      if (point->is_router()) return point;
    }
    return nullptr;
  }

  void answer_questions() {
    for (RouteQuestion question{};;) {
      channel_.flush();
      channel_.get(question);
      for (int to = question.first_to; to < question.first_to + question.count; ++to) {
        const s4u::Host& from = *hosts_[question.from];
        const Route found = to != question.from   ? route(from.get_netpoint(), hosts_[to]->get_netpoint())
                            : question.count == 1 ? route_to_itself(from)
                                                  : Route{};
        channel_.put(found.links, found.distance);
      }
    }
  }

  // In a torus without loopbacks it has none.
  Route route_to_itself(const s4u::Host& host) const {
    const Route found = route(host.get_netpoint(), host.get_netpoint());
    return found.links.empty() ? Route{{default_loopback_}} : found;
  }

  Route route(const routing::NetPoint* from, const routing::NetPoint* to) const {
    std::vector<KernelLink*> links;
    double latency = 0;
    routing::NetZoneImpl::get_global_route(from, to, links, &latency);
    Route result;
    for (const KernelLink* link : links) {
      result.links.push_back(link_ids_.at(link));
      latency -= links_[result.links.back()]->get_latency();
    }
    result.distance = from_seconds(std::max(latency, 0.0));
    return result;
  }

  Channel& channel_;
  LinkId default_loopback_ = 0;
  std::vector<std::string> declared_;
  std::vector<const s4u::Host*> hosts_;
  std::vector<s4u::Link*> links_;
  std::unordered_map<const KernelLink*, LinkId> link_ids_;
};

}  // namespace

void tell_routes(s4u::Engine& engine, const std::string& platform, bool may_be_star, Channel& channel) {
  Reader(engine, platform, channel).serve(may_be_star);
}

}  // namespace mpiemu::network
