#pragma once

#include <functional>
#include <optional>
#include <string>

#include "network/links.hpp"
#include "platform/platform.hpp"

namespace mpiemu::network {

// A link that every node has, or by default none.
struct NodeLink {
  LinkId first = 0;  // in node 0
  int stride = 0;    // from one node's to the next

  std::optional<LinkId> in(int node) const { return stride > 0 ? std::optional(first + node * stride) : std::nullopt; }
  void extend(Route& route, int node) const {
    if (stride > 0) route.links.push_back(first + node * stride);
  }
  // Of the links that were added together with this one.
  NodeLink sibling(int nth) const { return {first + nth, stride}; }
};

// Numbers and names the links inside the nodes.
class NodeLinks {
 public:
  using Namer = std::function<std::string(int nth)>;

  NodeLinks(const platform::Platform& platform, Links& links) : platform_(&platform), links_(&links) {}

  // Gives every node `count` like links, and returns the first.
  NodeLink add(int count, Rate bandwidth, Time latency, Namer namer);
  // The same without latency, where what is unlimited needs no link.
  NodeLink add_limit(int count, Rate bandwidth, Namer namer) {
    return bandwidth.limited() ? add(count, bandwidth, Time{}, std::move(namer)) : NodeLink{};
  }

  std::string name(LinkId link) const;

 private:
  struct Group {
    LinkId first;
    int count;
    Namer namer;
  };

  const platform::Platform* platform_;
  Links* links_;
  std::vector<Group> groups_;  // ascending
};

}  // namespace mpiemu::network
