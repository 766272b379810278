#pragma once

#include <vector>

#include "base/units.hpp"

namespace mpiemu::network {

using LinkId = int;

// Anything whose bandwidth transfers use: one direction of a cable, a memory bus, an adapter.
struct Link {
  Time free_at{};                   // when it has served the small messages given to it so far
  double picoseconds_per_byte = 0;  // 0 if unlimited
  Time latency{};
  int load = no_load;                // where Flows keeps the bulk transfers that are on it
  bool shared = false;               // if not, each transfer has its whole bandwidth
  bool saturates_gradually = false;  // as memory does, whose users each wait for one answer before they ask again

  static constexpr int no_load = -1;
  Rate bandwidth() const { return picoseconds_per_byte > 0 ? Rate{1e12 / picoseconds_per_byte} : Rate{}; }
  // Of one that saturates gradually, in bytes per second, for users that would draw so much together.
  double throughput_for(int users, double demand) const;
};

class Links {
 public:
  static constexpr Count most = Count{1} << 26;

  // Adds `count` like links, numbered consecutively, and returns the first. Throws Error past `most` in all.
  // They take memory only from the next build() on, so that too large a machine is refused at once.
  LinkId add(Count count, Rate bandwidth, Time latency = {}, bool shared = true);
  void build();

  Link& operator[](LinkId id) { return links_[id]; }
  LinkId size() const { return size_; }

 private:
  std::vector<Link> links_;
  std::vector<std::pair<Count, Link>> unbuilt_;
  LinkId size_ = 0;
};

struct Route {
  std::vector<LinkId> links;
  Time distance{};  // latency that belongs to no link, as in SimGrid's Vivaldi zones
};

}  // namespace mpiemu::network
