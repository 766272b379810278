#pragma once

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "compute/burst.hpp"

namespace mpiemu::compute {

// Decides which turns to glimpse at, to see how their bursts open, and remembers what each rank's have shown.
class Glimpses {
 public:
  // Of the turns from one call.
  struct AtCall {
    double longest = 0;
    Count changeful = 0;  // so many more are glimpsed, since one opened otherwise than the last
    Count credit = 0;     // turns of all ranks in which another long burst may be expected
  };

  explicit Glimpses(int ranks) : ranks_(ranks) {}

  // `usual` is the time of the burst's kind.
  void add(AtCall& call, double time, double usual) const;

  // An interruption must not have a busy call glimpsed, so after a whole cycle in vain it takes two long bursts.
  bool is_worth_one(AtCall& call) const {
    if (call.longest < shortest) return false;
    call.credit = std::max(call.credit - 1, -cycle());
    return call.credit > 0;
  }
  bool is_due(int rank, Site turn, AtCall& call);

  // Gives a long burst its opening, if this rank has always shown the same, and otherwise notes the one that it has.
  // Returns whether that has changed.
  bool recall_opening(int rank, Burst& burst);
  void watch_closely(AtCall& call) const;

 private:
  // A glimpse costs about as much as the shortest burst that gets one.
  static constexpr double shortest = 100e6;

  struct Opening {
    double time;  // of the bursts that it is for, roughly
    float last = Burst::unknown_opening;
    bool has_changed = false;
  };

  Count cycle() const { return Count{64} * ranks_; }

  int ranks_;
  std::unordered_map<std::uint64_t, Count> turns_taken_;              // by rank and call
  std::unordered_map<std::uint64_t, std::vector<Opening>> openings_;  // by rank and way
};

}  // namespace mpiemu::compute
