#include "compute/sampling.hpp"

#include <algorithm>
#include <bit>

namespace mpiemu::compute {
namespace {

// Unknown bursts matter once they add up to this, and to this share of all.
constexpr double least_wanted = 0.5e9;
constexpr double least_wanted_share = 0.002;
// It stops looking for one after so many times its length.
constexpr double most_in_vain = 4;

// The host's time that may go on bursts that are not known to come again.
constexpr double free_cost = 1e12;
constexpr double affordable_share = 0.1;
constexpr double refreshing_share = 0.03;
// Of that, what may go on knowing kinds better.
constexpr double for_refining = 0.6;
constexpr double shortest_refined = 50e6;
constexpr int most_refinements = 24;  // at one call
constexpr int most_samples_of_a_doubt = 8;

constexpr int visits_of_a_survey = 24;
constexpr int enough_trials = 16;
// From one call. Warming takes time, and leaves the other ranks' data colder than it would be.
constexpr unsigned most_trials = 64;
constexpr double steady_footprint = 1.02;

}  // namespace

bool Sampling::can_afford() const { return cost_ < free_cost + affordable_share * computed_; }

bool Sampling::can_refine() const { return cost_ < for_refining * (free_cost + affordable_share * computed_); }

// The followed rank can do better than a sample aside did.
bool Sampling::knows(int rank, const Kinds::Match& match) const {
  return match.is_close && !(rank == followed_ && match.kind->is_tentative && match.kind->rank != rank);
}

// A sample costs about as much as three bursts.
bool Sampling::is_wanted(const Turns& turns) const {
  const Unknown& unknown = turns.unknown;
  return unknown.time > std::max(least_wanted, least_wanted_share * computed_) &&
         unknown.sampled < most_in_vain * std::max(unknown.burst.host_picoseconds, least_wanted) &&
         (unknown.recurs || unknown.count >= 3 || can_afford()) && !knows(unknown);
}

bool Sampling::is_due(Site turn) const {
  const auto turns = turns_.find(turn);
  return ranks_ > 1 && (is_active_ || (turns != turns_.end() && is_wanted(turns->second)));
}

bool Sampling::wants_refreshing() const {
  if (follows_ == 1 && !is_active_ && !is_trying_ && can_refine()) return true;
  return follows_ > 0 &&
         computed_ - computed_when_followed_ > std::max(free_cost, cost_of_followed_ / refreshing_share);
}

Sampling::Doubt Sampling::doubt_about(const Kinds::Match& match) {
  return match.is_rough ? Doubt::rough : match.kind->is_tentative ? Doubt::tentative : Doubt::none;
}

// One at a time, since its sample may do for the others.
void Sampling::note_doubt(int rank, Turns& turns, const Burst& burst, Doubt doubt) {
  if (doubt == Doubt::none || turns.refinements >= most_refinements || tries_caches(rank)) return;
  // Short ones are worth a sample only together.
  if (burst.host_picoseconds < shortest_refined) {
    if (doubt != Doubt::rough || (turns.short_and_rough += burst.host_picoseconds) < least_wanted) return;
    turns.short_and_rough = 0;
  }
  Doubted& held = turns.doubted;
  if (held.rank < 0 || held.samples >= most_samples_of_a_doubt || ++held.waiting > most_samples_of_a_doubt * ranks_ ||
      doubt_about(kinds_->find(held.burst)) < doubt)
    held = {burst, rank};
}

Attention Sampling::decide(int rank, Site turn) {
  const auto found = turns_.find(turn);
  Turns* const turns = found != turns_.end() ? &found->second : nullptr;
  const bool is_wanted_here = turns != nullptr && is_wanted(*turns);
  const bool may_refine = turns != nullptr && turns->doubted.rank == rank && turns->refinements < most_refinements &&
                          turns->doubted.samples < most_samples_of_a_doubt && can_refine();
  const Doubt doubt = may_refine ? doubt_about(kinds_->find(turns->doubted.burst)) : Doubt::none;
  const bool is_first = followed_ < 0 && (is_wanted_here || (is_eager_ && computed_ > least_wanted));
  const bool is_to_settle = doubt == Doubt::tentative && !is_active_ && !is_trying_;
  if (is_to_settle) turns->refinements += most_refinements / 4;
  const bool is_new = is_first || is_to_settle || (wants_refreshing() && (rank != followed_ || ranks_ == 1));
  if (is_new) {
    followed_ = rank;
    ++follows_;
    cost_of_followed_ = 0;
    computed_when_followed_ = computed_;
    for (auto& each : turns_) {
      each.second.is_followed = false;
      each.second.trials = 0;
      if (!is_to_settle) each.second.refinements = 0;
    }
  }
  Attention attention = rank == followed_ ? follow(turns, is_new) : Attention{};
  if (attention.any() || turns == nullptr || tries_caches(rank)) return attention;

  // Other ranks may well have the same bursts, but only that one is sure to.
  const Unknown& unknown = turns->unknown;
  const bool is_left_out = rank != followed_ && is_wanted_here && (turns->is_followed || unknown.recurs);
  if (is_left_out && (rank == unknown.rank || unknown.sampled < most_in_vain / 2 * unknown.burst.host_picoseconds))
    return {.memory = true, .is_aside = true};
  if (doubt == Doubt::rough) {
    ++turns->refinements;
    ++turns->doubted.samples;
    return {.memory = true, .is_aside = true};
  }
  return {.glimpse =
              glimpses_.is_worth_one(turns->glimpsed) && can_afford() && glimpses_.is_due(rank, turn, turns->glimpsed)};
}

Attention Sampling::follow(Turns* turns, bool is_new) {
  const bool is_needed = is_new || (turns != nullptr && is_wanted(*turns));
  const bool was_active = std::exchange(is_active_, is_needed || (is_active_ && !is_done_ && can_afford()));
  is_done_ = false;
  if (is_new || was_active != is_active_) {
    visits_.clear();
    is_trying_ = !is_active_ && ranks_ > 1;
  }
  if (turns != nullptr && turns->trials >= most_trials) is_trying_ = false;
  is_trial_ = is_trying_ && turns != nullptr && turns->is_followed;
  // In an order that no period of the program's can match.
  const bool is_warm = is_trial_ && std::popcount(turns->trials++) % 2 == 0;
  return {.memory = is_active_, .is_new = is_new, .warm = is_warm};
}

void Sampling::ran(int rank, Site turn, const Burst& burst) {
  computed_ += burst.host_picoseconds;
  if (!is_possible_) return;
  Turns& turns = turns_[turn];
  glimpses_.add(turns.glimpsed, burst.host_picoseconds, burst.host_picoseconds);
  if (const Kinds::Match match = kinds_->find(burst); knows(rank, match))
    return note_doubt(rank, turns, burst, doubt_about(match));
  Unknown& unknown = turns.unknown;
  if (unknown.rank < 0 || knows(unknown)) {
    unknown = {burst, rank};
  } else {
    unknown.recurs |= unknown.rank == rank;
  }
  // The longest matters most.
  if (burst.host_picoseconds > 2 * unknown.burst.host_picoseconds)
    std::tie(unknown.burst, unknown.rank, unknown.sampled) = std::tuple(burst, rank, 0.0);
  unknown.time += burst.host_picoseconds;
  ++unknown.count;
}

void Sampling::sampled(int rank, Site turn, double time, const Kind* kind, const Details& details) {
  constexpr double least_cost = 10e6;
  if (const auto turns = turns_.find(turn); turns != turns_.end())
    turns->second.unknown.sampled += std::max(time, least_cost);
  if (kind == nullptr || rank != followed_ || !is_active_) return;
  computed_when_followed_ = computed_;
  Turns& turns = turns_[turn];
  turns.is_followed = true;
  glimpses_.add(turns.glimpsed, time, kind->sampled_time * kind->first_share);
  Visits& visits = visits_[kind];
  const Bytes before = std::exchange(visits.footprint, details.footprint);
  ++visits.count;
  if (static_cast<double>(details.footprint) > steady_footprint * static_cast<double>(before))
    visits.until_steady = visits.count;
  // What took some visits to turn up may take as many to come again.
  const bool is_settled = visits.count >= visits.until_steady + std::clamp(visits.until_steady, 1, visits_of_a_survey);
  const bool is_surveying = (follows_ > 1 || kind->is_mixed) && visits.count < visits_of_a_survey && can_refine();
  if (visits.count > 1 && is_settled && !is_surveying && !kind->is_tentative) is_done_ = true;
}

void Sampling::tried(const Kind* kind) {
  if (kind != nullptr && ++visits_[kind].count >= enough_trials) is_trying_ = false;
}

void Sampling::spent(int rank, double picoseconds) {
  cost_ += picoseconds;
  if (rank == followed_ && (is_active_ || is_trial_)) cost_of_followed_ += picoseconds;
}

}  // namespace mpiemu::compute
