#include "calibrate/fitting/memory.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/statistics.hpp"
#include "calibrate/fitting/memory_curve.hpp"
#include "platform/quantity.hpp"

namespace mpiemu::calibrate {
namespace {

constexpr const char* core_key = "node.core_memory_bandwidth";
constexpr const char* socket_key = "node.memory_bandwidth";

// Several times what any core's first cache gives.
constexpr double fastest_core = 2e12;

int divided_up(int count, int parts) { return (count + parts - 1) / parts; }

// Where a run's cores lay in each of its nodes.
struct Spread {
  int cores;
  int sockets;
  int in_fullest_domain;
};

// Nothing if that depends on a mapping which is not known.
std::optional<Spread> spread_of(const Setup& setup, const platform::Node& node) {
  const int sockets = setup.distance ? 1 : node.sockets;
  const int room = sockets * node.cores_per_socket;
  const int threads = divided_up(*setup.ranks, setup.nodes.value_or(1));
  if (threads > room * node.threads_per_core) {
    throw Error(
        "a triad ran on {} threads of a {}, and the platform's has {}; give --set node.cores_per_socket, node.sockets "
        "or node.threads_per_core, or --as nodes=N if it ran on several",
        threads, setup.distance ? "socket" : "node", room * node.threads_per_core);
  }
  const int cores = std::min(threads, room);
  const int domains = sockets * node.numa_domains;
  if (!setup.map_by && cores > 1 && cores < room && domains > 1) return std::nullopt;
  const int dealt_round = setup.map_by == platform::MapBy::numa     ? domains
                          : setup.map_by == platform::MapBy::socket ? sockets
                                                                    : 1;
  return Spread{cores, dealt_round > 1 ? std::min(cores, sockets) : divided_up(cores, node.cores_per_socket),
                std::min(divided_up(cores, dealt_round), node.cores_per_domain())};
}

// Of the last level, in all slices that the cores can reach.
Bytes cache_of(const Spread& spread, const platform::Node& node) {
  const int sharers = std::min(spread.cores * node.cores_per_l3, spread.sockets * node.cores_per_socket);
  return std::max(node.l3_cache.value_or(0) * sharers / node.cores_per_socket,
                  node.l2_cache.value_or(0) * spread.cores);
}

// Every core does equal work, so those of the fullest domain set the pace.
std::optional<DomainTriad> point_of(const Series& series, NodeFigures& figures) {
  const Setup& setup = series.setup;
  const std::string name = fmt::format("the triad on {} core{}", *setup.ranks, *setup.ranks == 1 ? "" : "s");
  const platform::Node node = figures.node();
  const std::optional<Spread> spread = spread_of(setup, node);
  if (!spread) {
    figures.warn(
        fmt::format("left out {}: say how they lay, with --as map-by=core, map-by=socket or map-by=numa", name));
    return std::nullopt;
  }
  // STREAM's own rule is that each of the three arrays is four times the cache.
  const int nodes = setup.nodes.value_or(1);
  const Bytes cache = cache_of(*spread, node), largest = series.seconds.rbegin()->first;
  const Bytes enough = 3 * 4 * cache * nodes;
  std::vector<double> rates;
  for (const auto& [bytes, seconds] : series.seconds) {
    if (bytes >= std::min(enough, largest - largest / 10))
      rates.push_back(static_cast<double>(bytes) / seconds / nodes / spread->cores);
  }
  const double of_a_core = median(rates);
  if (of_a_core > fastest_core) {
    figures.warn_of_no_compute(name);
    return std::nullopt;
  }
  if (largest < enough - enough / 100) {
    figures.warn(fmt::format("{} may be too fast: its arrays of {} are less than four times the platform's {} of cache",
                             name, platform::format_bytes(largest / 3 / nodes), platform::format_bytes(cache)));
  }
  return DomainTriad{spread->in_fullest_domain, of_a_core * spread->in_fullest_domain};
}

// Cores together can do what one does alone, unless something else had one of them.
void drop_disturbed(std::vector<DomainTriad>& together, double alone, NodeFigures& figures) {
  const auto dropped = std::erase_if(together, [&](const DomainTriad& point) { return point.rate < 0.9 * alone; });
  if (dropped > 0) {
    figures.warn(
        fmt::format("left out {} of the triads: several cores were slower than one; was the machine busy?", dropped));
  }
}

void report_curve(const MemoryCurve& curve, const std::vector<DomainTriad>& points, NodeFigures& figures) {
  const int most_cores = std::ranges::max(points, {}, &DomainTriad::cores).cores;
  double worst = 0;
  for (const DomainTriad& point : points)
    worst = std::max(worst, std::abs(curve.rate_of(point.cores) / point.rate - 1));
  figures.add_finding(fmt::format("memory: the curve lies within {:.1f}% of the triads on up to {} cores of a domain{}",
                                  100 * worst, most_cores, worst > 0.15 ? "; check node.numa_domains" : ""));
  if (curve.is_saturated_by(most_cores)) return;
  const double reached = std::ranges::max(points, {}, &DomainTriad::rate).rate * figures.node().numa_domains;
  figures.add_finding(
      fmt::format("memory: they do not saturate it, so their {} is only a lower bound; {} is what gives their rates",
                  rate_text(reached), socket_key));
}

}  // namespace

void fit_memory(const std::vector<Series>& series, NodeFigures& figures) {
  std::vector<double> alone;
  std::vector<DomainTriad> together;
  for (const Series& each : series) {
    const auto point = each.setup.pattern == Pattern::triad ? point_of(each, figures) : std::nullopt;
    if (point && point->cores == 1) alone.push_back(point->rate);
    if (point && point->cores > 1) together.push_back(*point);
  }
  if (alone.empty() && together.empty()) return;

  if (!alone.empty()) {
    drop_disturbed(together, median(alone), figures);
    figures.set(core_key, rate_text(median(alone)));
  } else {
    // A core that can draw twice what it got leaves the memory as the limit, as it is in a server.
    double least = 0;
    for (const DomainTriad& point : together) least = std::max(least, 2 * point.rate / point.cores);
    if (figures.node().core_memory_bandwidth.bytes_per_second < least) figures.set(core_key, rate_text(least), false);
    figures.add_finding("memory: no triad ran on one core, so the others are taken to saturate it");
  }

  const platform::Node node = figures.node();
  const double core = node.core_memory_bandwidth.bytes_per_second;
  int most_cores = 1;
  if (together.empty()) {
    if (node.memory_bandwidth.bytes_per_second < core * node.numa_domains)
      figures.set(socket_key, rate_text(core * node.numa_domains), false);
    figures.add_finding("memory: one core's triad is only a lower bound for a socket's");
  } else {
    most_cores = std::ranges::max(together, {}, &DomainTriad::cores).cores;
    MemoryCurve curve = fit_memory_curve(core, together);
    if (!alone.empty()) curve.domain = std::max(curve.domain, median(alone));
    figures.set(socket_key, rate_text(curve.domain * node.numa_domains), curve.is_saturated_by(most_cores));
    if (figures.is_set_by_user(socket_key)) return;
    report_curve(curve, together, figures);
    if (curve.is_saturated_by(most_cores)) most_cores = node.cores_per_domain();
  }
  // A lower bound serves as well if the machine has no more cores than ran.
  if (most_cores == node.cores_per_domain() && !alone.empty() && !figures.is_set_by_user(core_key))
    figures.measured.insert(platform::Input::memory);
}

}  // namespace mpiemu::calibrate
