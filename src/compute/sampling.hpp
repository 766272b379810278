#pragma once

#include <map>
#include <unordered_map>

#include "compute/details.hpp"
#include "compute/glimpses.hpp"
#include "compute/kinds.hpp"
#include "compute/sampler/sampler.hpp"

namespace mpiemu::compute {

// Decides which turns to sample.
//
// It follows one rank at a time, since a reuse distance spans a rank's bursts: from a call after which bursts of
// unknown kinds have come, until that rank goes round in circles. Then it tries that rank with its data warm and cold
// by turns. Now and then it follows another, for longer, so as to meet rarer work too. A kind that only other ranks
// have, or that fits only roughly, is sampled aside, in a single turn; and later a rank that has it is followed.
class Sampling {
 public:
  Sampling(const Kinds& kinds, int ranks, bool is_possible)
      : kinds_(&kinds), ranks_(ranks), is_possible_(is_possible), glimpses_(ranks) {}

  // The rank is about to go on from that call.
  Attention attend(int rank, Site turn) { return turns_.empty() ? Attention{} : decide(rank, turn); }

  // Each is for a burst in a turn that began at that call.
  void ran(int rank, Site turn, const Burst& burst);
  void sampled(int rank, Site turn, double time, const Kind* kind, const Details& details);
  void tried(const Kind* kind);
  void spent(int rank, double picoseconds);
  void recall_opening(int rank, Site turn, Burst& burst) {
    if (glimpses_.recall_opening(rank, burst)) glimpses_.watch_closely(turns_[turn].glimpsed);
  }

  bool tries_caches(int rank) const { return rank == followed_ && is_trial_; }
  // A lone rank's threads contend too, and it has no other rank to be sampled in its place.
  void expect_threads() { is_eager_ = ranks_ == 1; }
  // Whether a sample of that turn's bursts may be about to come.
  bool is_due(Site turn) const;

 private:
  // A burst whose kind fits only roughly, or is tentative.
  struct Doubted {
    Burst burst;
    int rank = -1;
    int samples = 0;  // in the hope of meeting it again
    int waiting = 0;  // others that have come since
  };
  // A burst of no known kind, and those that have come since.
  struct Unknown {
    Burst burst;
    int rank = -1;
    double time = 0;
    int count = 0;
    bool recurs = false;
    double sampled = 0;  // in the hope of meeting it
  };
  // The turns from one call that have had long bursts.
  struct Turns {
    Glimpses::AtCall glimpsed;
    unsigned trials = 0;
    bool is_followed = false;  // the followed rank has been sampled from here
    int refinements = 0;
    double short_and_rough = 0;  // the time of such bursts since one was doubted
    Doubted doubted;
    Unknown unknown;
  };
  struct Visits {
    int count = 0;
    Bytes footprint = 0;
    int until_steady = 0;  // so many had passed when that last grew
  };

  enum class Doubt : std::uint8_t { none, tentative, rough };  // the graver last

  Attention decide(int rank, Site turn);
  Attention follow(Turns* turns, bool is_new);
  bool knows(int rank, const Kinds::Match& match) const;
  bool knows(const Unknown& unknown) const { return knows(unknown.rank, kinds_->find(unknown.burst)); }
  bool is_wanted(const Turns& turns) const;
  static Doubt doubt_about(const Kinds::Match& match);
  void note_doubt(int rank, Turns& turns, const Burst& burst, Doubt doubt);
  bool can_afford() const;
  bool can_refine() const;
  bool wants_refreshing() const;

  const Kinds* kinds_;
  int ranks_;
  bool is_possible_;
  bool is_eager_ = false;
  std::unordered_map<Site, Turns> turns_;
  Glimpses glimpses_;

  int followed_ = -1;
  int follows_ = 0;
  bool is_active_ = false;  // all its turns are sampled
  bool is_done_ = false;    // with that
  bool is_trying_ = false;
  bool is_trial_ = false;  // its present turn
  std::map<const Kind*, Visits> visits_;

  double computed_ = 0;
  double computed_when_followed_ = 0;
  double cost_ = 0;
  double cost_of_followed_ = 0;
};

}  // namespace mpiemu::compute
