#include "network/simgrid/routes.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "network/network.hpp"
#include "network/simgrid/flat_cluster.hpp"
#include "network/simgrid/protocol.hpp"

namespace mpiemu::network {

std::shared_ptr<SimGridRoutes> SimGridRoutes::open(const platform::SimGridFile& file) {
  static std::shared_ptr<SimGridRoutes> last;
  SimGridInput input = SimGridInput::of(file);
  if (!last || last->input_ != input || input.text.empty()) last = std::make_shared<SimGridRoutes>(std::move(input));
  return last;
}

SimGridRoutes::SimGridRoutes(SimGridInput input)
    : input_(std::move(input)), all_(read_flat_cluster(input_.text).value_or(Description{})) {
  if (all_.hosts.empty()) start_reader();
  if (!all_.spokes.empty()) reader_.reset();
  check_description();
  for (int host = 0; const Description::Spoke& spoke : std::exchange(all_.spokes, {})) {
    if (!spoke.loopback.empty()) routes_.add(host, host, {spoke.loopback});
    ++host;
    for (const std::vector<LinkId>* half : {&spoke.up, &spoke.down}) {
      star_links_.insert(star_links_.end(), half->begin(), half->end());
      star_starts_.push_back(static_cast<int>(star_links_.size()));
    }
  }
}

void SimGridRoutes::start_reader() {
  const bool has_exceptions = input_.text.empty() || input_.text.find("<bypass") != std::string::npos;
  reader_ = std::make_unique<Helper>(input_, has_exceptions ? "each-route" : "routes");
  Channel& channel = reader_->channel();
  try {
    std::size_t count = 0;
    channel.get(count);
    all_.hosts.resize(count);
    for (platform::SimGridHost& host : all_.hosts) channel.get(host.name, host.cores, host.flops);
    channel.get(count);
    all_.links.resize(count);
    for (NamedLink& link : all_.links) channel.get(link.name, link.bandwidth, link.latency, link.shared);
    bool is_star = false;
    channel.get(is_star);
    all_.spokes.resize(is_star ? all_.hosts.size() : 0);
    for (Description::Spoke& spoke : all_.spokes) channel.get(spoke.up, spoke.down, spoke.loopback);
  } catch (const Channel::Closed&) {
    throw reader_->failure();
  }
}

void SimGridRoutes::check_description() const {
  if (all_.hosts.empty()) throw Error("{}: the platform has no hosts", input_.path);
  for (const NamedLink& link : all_.links) {
    if (!(link.bandwidth > Rate{0})) throw Error("{}: link {} needs a bandwidth above zero", input_.path, link.name);
    if (link.latency < Time{}) throw Error("{}: link {} has a negative latency", input_.path, link.name);
  }
}

void SimGridRoutes::extend(Route& route, int from, int to) {
  if (from == to && routes_.extend(route, from, to)) return;
  if (star_starts_.size() > 1) {
    const auto half = [&](int index) {
      return std::span(star_links_.data() + star_starts_[index], star_links_.data() + star_starts_[index + 1]);
    };
    const std::span<const LinkId> up = half(2 * from);
    for (const LinkId link : up) route.links.push_back(link);
    for (const LinkId link : half(2 * to + 1)) {
      // Both halves name the backbone, which is crossed once.
      if (std::ranges::find(up, link) == up.end()) route.links.push_back(link);
    }
    return;
  }
  if (routes_.extend(route, from, to)) return;
  ask_for_routes(from, to);
  if (!routes_.extend(route, from, to)) {
    throw Error("{}: there is no route from {} to {}", input_.path, all_.hosts[from].name, all_.hosts[to].name);
  }
}

// A question costs as much as many routes, so it asks for the destination's neighbours too.
void SimGridRoutes::ask_for_routes(int from, int to) {
  if (!reader_ || !reader_->is_ours()) start_reader();
  const int wanted = from == to ? 1 : routes_per_question_;
  const int first = to - to % wanted;
  const int count = std::min(wanted, static_cast<int>(all_.hosts.size()) - first);
  Channel& channel = reader_->channel();
  try {
    channel.put(RouteQuestion{from, first, count});
    channel.flush();
    Route route;
    for (int other = first; other < first + count; ++other) {
      channel.get(route.links, route.distance);
      if (!route.links.empty() || route.distance > Time{}) routes_.add(from, other, route);
    }
  } catch (const Channel::Closed&) {
    // SimGrid gave up on a missing route, perhaps one that nobody needs.
    reader_.reset();
    if (std::exchange(routes_per_question_, 1) > 1) ask_for_routes(from, to);
  }
}

std::vector<platform::SimGridHost> read_simgrid_hosts(const platform::SimGridFile& file) {
  const std::shared_ptr<SimGridRoutes> routes = SimGridRoutes::open(file);
  routes->rest();
  return routes->hosts();
}

}  // namespace mpiemu::network
