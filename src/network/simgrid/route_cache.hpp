#pragma once

#include <unordered_map>

#include "network/links.hpp"

namespace mpiemu::network {

// Routes that were dear to find, for the pairs of nodes that have used them. All their links lie in one array.
class RouteCache {
 public:
  // Returns false if the pair is unknown.
  bool extend(Route& route, int from, int to) const {
    const auto found = entries_.find(key(from, to));
    if (found == entries_.end()) return false;
    const Entry& entry = found->second;
    for (std::size_t index = entry.begin; index < entry.end; ++index) route.links.push_back(links_[index]);
    route.distance += entry.distance;
    return true;
  }

  void add(int from, int to, const Route& route) {
    const Entry entry{links_.size(), links_.size() + route.links.size(), route.distance};
    if (entries_.emplace(key(from, to), entry).second) {
      links_.insert(links_.end(), route.links.begin(), route.links.end());
    }
  }

 private:
  struct Entry {
    std::size_t begin;
    std::size_t end;
    Time distance;
  };

  static Count key(int from, int to) { return Count{from} << 32 | to; }

  std::unordered_map<Count, Entry> entries_;
  std::vector<LinkId> links_;
};

}  // namespace mpiemu::network
