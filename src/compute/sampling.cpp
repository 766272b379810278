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

// A glimpse costs about as much as the shortest burst that gets one. After the first, there is one in this much
// compute.
constexpr double shortest_glimpsed = 100e6;
constexpr double between_glimpses = 10e9;

std::uint64_t key_of(int rank, Site site) { return static_cast<std::uint64_t>(rank) << 32 | site; }

}  // namespace

bool Sampling::can_afford() const { return cost_ < free_cost + affordable_share * computed_; }

bool Sampling::can_refine() const { return cost_ < for_refining * (free_cost + affordable_share * computed_); }

// The followed rank can do better than a sample aside did.
bool Sampling::knows(int rank, const Burst& burst) const {
  const auto [kind, is_close, is_rough] = kinds_->find(burst);
  return is_close && !(rank == followed_ && kind->is_tentative && kind->rank != rank);
}

// A sample costs about as much as three bursts.
bool Sampling::is_wanted(const Turns& turns) const {
  const Unknown& unknown = turns.unknown;
  return unknown.time > std::max(least_wanted, least_wanted_share * computed_) &&
         unknown.sampled < most_in_vain * std::max(unknown.burst.host_picoseconds, least_wanted) &&
         (unknown.recurs || unknown.count >= 3 || can_afford()) && !knows(unknown.rank, unknown.burst);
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

Sampling::Doubt Sampling::doubt_about(const Burst& burst) const {
  const Kinds::Match match = kinds_->find(burst);
  return match.is_rough ? Doubt::rough : match.kind->is_tentative ? Doubt::tentative : Doubt::none;
}

// One at a time, since its sample may do for the others.
void Sampling::note_doubt(int rank, Turns& turns, const Burst& burst) {
  if (burst.host_picoseconds < shortest_refined || turns.refinements >= most_refinements || tries_caches(rank)) return;
  const Doubt doubt = doubt_about(burst);
  Doubted& held = turns.doubted;
  if (doubt == Doubt::none) return;
  if (held.rank < 0 || held.samples >= most_samples_of_a_doubt || ++held.waiting > most_samples_of_a_doubt * ranks_ ||
      doubt_about(held.burst) < doubt)
    held = {burst, rank};
}

Attention Sampling::decide(int rank, Site turn) {
  const auto found = turns_.find(turn);
  Turns* const turns = found != turns_.end() ? &found->second : nullptr;
  const bool is_wanted_here = turns != nullptr && is_wanted(*turns);
  const bool may_refine = turns != nullptr && turns->doubted.rank == rank && turns->refinements < most_refinements &&
                          turns->doubted.samples < most_samples_of_a_doubt && can_refine();
  const Doubt doubt = may_refine ? doubt_about(turns->doubted.burst) : Doubt::none;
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
  return {.glimpse = wants_a_glimpse(rank, turn, *turns)};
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

bool Sampling::wants_a_glimpse(int rank, Site turn, Turns& turns) {
  // One interruption must not have a busy call glimpsed for good.
  constexpr Count longest_cycle = 64;
  if (turns.longest < shortest_glimpsed || ++turns.since_long > longest_cycle * ranks_ || !can_afford()) return false;
  const Count taken = turns_taken_[key_of(rank, turn)]++;
  // Odd, so as to meet both of two bursts that alternate.
  const Count period = static_cast<Count>(std::max(between_glimpses / turns.longest, 4.0)) | 1;
  return turns.changeful-- > 0 || taken < 2 || (taken + rank) % period == 0;
}

void Sampling::recall_opening(int rank, Site turn, Burst& burst) {
  if (burst.host_picoseconds < shortest_glimpsed / 2) return static_cast<void>(burst.opening = Burst::unknown_opening);
  // A routine that is called from several places has bursts of several lengths between the same two calls.
  std::vector<Opening>& all = openings_[key_of(rank, way_of(burst))];
  const double time = burst.host_picoseconds;
  const auto alike =
      std::ranges::find_if(all, [=](const Opening& at) { return time < 2 * at.time && at.time < 2 * time; });
  Opening& known = alike != all.end() ? *alike : all.emplace_back(Opening{time});
  if (burst.opening == Burst::unknown_opening) {
    if (!known.has_changed) burst.opening = known.last;
    return;
  }
  if (Kinds::open_alike(std::exchange(known.last, burst.opening), burst.opening)) return;
  constexpr Count rounds = 16;
  turns_[turn].changeful = rounds * ranks_;
  known.has_changed = true;
}

void Sampling::ran(int rank, Site turn, const Burst& burst) {
  computed_ += burst.host_picoseconds;
  if (!is_possible_) return;
  Turns& turns = turns_[turn];
  turns.longest = std::max(turns.longest, burst.host_picoseconds);
  if (burst.host_picoseconds > shortest_glimpsed / 2) turns.since_long = 0;
  if (knows(rank, burst)) return note_doubt(rank, turns, burst);
  Unknown& unknown = turns.unknown;
  if (unknown.rank < 0 || knows(unknown.rank, unknown.burst)) {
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

void Sampling::sampled(int rank, Site turn, double time, const Kinds::Kind* kind, const Details& details) {
  constexpr double least_cost = 10e6;
  if (const auto turns = turns_.find(turn); turns != turns_.end())
    turns->second.unknown.sampled += std::max(time, least_cost);
  if (kind == nullptr || rank != followed_ || !is_active_) return;
  computed_when_followed_ = computed_;
  Turns& turns = turns_[turn];
  turns.is_followed = true;
  if (time > shortest_glimpsed / 2) turns.since_long = 0;
  turns.longest = std::max(turns.longest, kind->sampled_time * kind->first_share);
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

void Sampling::tried(const Kinds::Kind* kind) {
  if (kind != nullptr && ++visits_[kind].count >= enough_trials) is_trying_ = false;
}

void Sampling::spent(int rank, double picoseconds) {
  cost_ += picoseconds;
  if (rank == followed_ && (is_active_ || is_trial_)) cost_of_followed_ += picoseconds;
}

}  // namespace mpiemu::compute
