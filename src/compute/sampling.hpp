#pragma once

#include <map>
#include <unordered_map>

#include "compute/details.hpp"
#include "compute/kinds.hpp"
#include "compute/sampler/sampler.hpp"

namespace mpiemu::compute {

// Decides which bursts to sample. It follows one rank at a time, since a reuse distance spans a rank's bursts: from a
// call after which bursts of unknown kinds have come, until that rank goes round in circles. Then it tries that rank
// with its data warm and cold in turns. Now and then it follows another.
class Sampling {
 public:
  Sampling(int ranks, bool is_possible) : ranks_(ranks), is_possible_(is_possible) {}

  // The rank is about to go on from that call.
  Attention attend(int rank, Site from) { return is_idle_ ? Attention{} : decide(rank, from); }

  // A long burst ran by itself, in a turn that began at that call.
  void ran(int rank, Site turn, double time, bool is_known);
  void sampled(Site turn, const Kinds::Kind* kind, const Details& details);

  bool tries_caches(int rank) const { return rank == followed_ && is_trying_; }
  void tried(const Kinds::Kind* kind, const Details& details);
  // A lone rank's threads contend too, and it has no other rank to be sampled in its place.
  void expect_threads() { is_eager_ = ranks_ == 1; }

  // Whether a sample of that turn's bursts may be about to come.
  bool is_due(Site turn) const { return ranks_ > 1 && (is_active_ || is_wanted(turn)); }

 private:
  struct Unknown {
    double time = 0;
    int rank = -1;  // the first
    bool recurs = false;
  };
  struct Visits {
    int count = 0;
    Bytes footprint = 0;
  };

  Attention decide(int rank, Site from);
  bool is_wanted(Site turn) const;
  bool wants_any() const;
  bool can_afford() const;
  bool wants_refreshing() const;

  int ranks_;
  bool is_possible_;
  bool is_idle_ = true;
  int followed_ = -1;
  bool is_active_ = false;  // all its turns are sampled
  bool is_done_ = false;    // with that
  bool is_trying_ = false;
  bool is_eager_ = false;
  std::unordered_map<Site, unsigned> trials_;  // by the turns that have long bursts
  Count missed_ = 0;                           // unknown bursts of others since its last sample
  std::unordered_map<Site, Unknown> unknown_;
  std::map<const Kinds::Kind*, Visits> visits_;
  double computed_ = 0;
  double computed_at_last_sample_ = 0;
  double cost_ = 0;
  double cost_of_followed_ = 0;
};

}  // namespace mpiemu::compute
