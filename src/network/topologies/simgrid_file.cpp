// The links and routes that SimGrid finds in a platform of its own, with the figures that the user has changed.

#include <fnmatch.h>

#include "base/error.hpp"
#include "base/suggestion.hpp"
#include "network/simgrid/routes.hpp"
#include "network/topology.hpp"

namespace mpiemu::network {
namespace {

using NamedLink = SimGridRoutes::NamedLink;

// SimGrid makes two links of one that is split, and adds the direction to their names.
std::string as_declared(const std::string& name) {
  return name.ends_with("_UP") || name.ends_with("_DOWN") ? name.substr(0, name.rfind('_')) : name;
}

void apply(const platform::LinkChange& change, NamedLink& link) {
  link.bandwidth = change.bandwidth.value_or(link.bandwidth);
  link.latency = change.latency.value_or(link.latency);
}

std::vector<NamedLink> changed(std::vector<NamedLink> links, const platform::SimGridFile& file) {
  for (NamedLink& link : links) {
    const std::string name = as_declared(link.name);
    if (name.ends_with("_loopback") || name == "__loopback__" || file.loopback_links.contains(name)) continue;
    if (!name.ends_with("_backbone") && !name.ends_with("_limiter")) apply(file.cables, link);
    link.bandwidth.bytes_per_second *= file.bandwidth_scale;
    link.latency = from_picoseconds(static_cast<double>(link.latency.count()) * file.latency_scale);
  }
  for (const platform::LinkChange& change : file.changes) {
    bool is_used = change.pattern == "__loopback__";  // which a flat cluster lacks
    std::vector<std::string> names;
    for (NamedLink& link : links) {
      names.push_back(as_declared(link.name));
      const char* const pattern = change.pattern.c_str();
      if (fnmatch(pattern, link.name.c_str(), 0) != 0 && fnmatch(pattern, names.back().c_str(), 0) != 0) continue;
      apply(change, link);
      is_used = true;
    }
    names.erase(std::ranges::unique(names).begin(), names.end());
    if (!is_used) throw Error("{}: {} has no such link; {}", change.origin, file.path, suggest(change.pattern, names));
  }
  return links;
}

class SimGridFile final : public Topology {
 public:
  SimGridFile(const platform::SimGridFile& file, int nodes, Links& links) : routes_(SimGridRoutes::open(file)) {
    if (std::ssize(routes_->hosts()) < nodes) {
      throw Error("{}: the platform has {} hosts, but {} are needed", file.path, routes_->hosts().size(), nodes);
    }
    for (const NamedLink& link : changed(routes_->links(), file))
      links.add(1, link.bandwidth, link.latency, link.shared);
  }

  SimGridFile(const SimGridFile&) = delete;
  SimGridFile& operator=(const SimGridFile&) = delete;
  ~SimGridFile() override { routes_->rest(); }

  void extend(Route& route, int from, int to) override { routes_->extend(route, from, to); }
  std::string link_name(LinkId link) const override { return routes_->links()[link].name; }

 private:
  std::shared_ptr<SimGridRoutes> routes_;
};

}  // namespace

std::unique_ptr<Topology> make_topology(const platform::SimGridFile& file, const platform::Platform& platform,
                                        Links& links) {
  return std::make_unique<SimGridFile>(file, *platform.nodes, links);
}

}  // namespace mpiemu::network
