#include "network/node/node_links.hpp"

#include <algorithm>

namespace mpiemu::network {

NodeLink NodeLinks::add(int count, Rate bandwidth, Time latency, Namer namer) {
  const LinkId first = links_->add(Count{count} * *platform_->nodes, bandwidth, latency);
  groups_.push_back({first, count, std::move(namer)});
  return {first, count};
}

std::string NodeLinks::name(LinkId link) const {
  const Group& group = *std::prev(std::ranges::upper_bound(groups_, link, {}, &Group::first));
  const int offset = link - group.first;
  return platform_->node_name(offset / group.count) + ' ' + group.namer(offset % group.count);
}

}  // namespace mpiemu::network
