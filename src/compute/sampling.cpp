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

constexpr int enough_visits = 2;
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

// The followed rank can do better than a sample aside did.
bool Sampling::knows(int rank, const Burst& burst) const {
  const auto [kind, is_close] = kinds_->find(burst);
  return is_close && !kind->has_drifted() && !(rank == followed_ && kind->is_tentative && kind->rank != rank);
}

// A sample costs about as much as three bursts.
bool Sampling::is_wanted(const Turns& turns) const {
  return turns.unknown_time > std::max(least_wanted, least_wanted_share * computed_) &&
         turns.sampled < most_in_vain * std::max(turns.unknown.host_picoseconds, least_wanted) &&
         (turns.recurs || turns.unknown_count >= 3 || can_afford()) && !knows(turns.unknown_rank, turns.unknown);
}

bool Sampling::is_due(Site turn) const {
  const auto turns = turns_.find(turn);
  return ranks_ > 1 && (is_active_ || (turns != turns_.end() && is_wanted(turns->second)));
}

bool Sampling::wants_refreshing() const {
  return followed_ >= 0 &&
         computed_ - computed_when_followed_ > std::max(free_cost, cost_of_followed_ / refreshing_share);
}

Attention Sampling::decide(int rank, Site turn) {
  const auto found = turns_.find(turn);
  Turns* const turns = found != turns_.end() ? &found->second : nullptr;
  const bool is_wanted_here = turns != nullptr && is_wanted(*turns);
  const bool is_first = followed_ < 0 && (is_wanted_here || (is_eager_ && computed_ > least_wanted));
  const bool is_new = is_first || (wants_refreshing() && (rank != followed_ || ranks_ == 1));
  if (is_new) {
    followed_ = rank;
    cost_of_followed_ = 0;
    computed_when_followed_ = computed_;
    for (auto& each : turns_) {
      each.second.is_followed = false;
      each.second.trials = 0;
    }
  }
  Attention attention = rank == followed_ ? follow(turns, is_new) : Attention{};
  if (attention.any() || turns == nullptr || tries_caches(rank)) return attention;

  // Other ranks may well have the same bursts, but only that one is sure to.
  const bool is_left_out = rank != followed_ && is_wanted_here && (turns->is_followed || turns->recurs);
  if (is_left_out &&
      (rank == turns->unknown_rank || turns->sampled < most_in_vain / 2 * turns->unknown.host_picoseconds))
    return {.memory = true, .is_aside = true};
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
  is_trial_ = is_trying_ && turns != nullptr && turns->is_followed && turns->trials < most_trials;
  // In an order that no period of the program's can match.
  const bool is_warm = is_trial_ && std::popcount(turns->trials++) % 2 == 0;
  return {.memory = is_active_, .is_new = is_new, .warm = is_warm};
}

bool Sampling::wants_a_glimpse(int rank, Site turn, Turns& turns) {
  if (turns.longest < shortest_glimpsed || !can_afford()) return false;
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
  if (knows(rank, burst)) return;
  if (turns.unknown_rank < 0 || knows(turns.unknown_rank, turns.unknown)) {
    turns = {turns.longest, turns.changeful, turns.trials, turns.is_followed, burst, rank};
  } else {
    turns.recurs |= turns.unknown_rank == rank;
  }
  // The longest matters most.
  if (burst.host_picoseconds > 2 * turns.unknown.host_picoseconds)
    std::tie(turns.unknown, turns.unknown_rank, turns.sampled) = std::tuple(burst, rank, 0.0);
  turns.unknown_time += burst.host_picoseconds;
  ++turns.unknown_count;
}

void Sampling::sampled(int rank, Site turn, double time, const Kinds::Kind* kind, const Details& details) {
  constexpr double least_cost = 10e6;
  if (const auto turns = turns_.find(turn); turns != turns_.end()) turns->second.sampled += std::max(time, least_cost);
  if (kind == nullptr || rank != followed_) return;
  computed_when_followed_ = computed_;
  Turns& turns = turns_[turn];
  turns.is_followed = true;
  turns.longest = std::max(turns.longest, kind->sampled_time * kind->first_share);
  Visits& visits = visits_[kind];
  const Bytes before = std::exchange(visits.footprint, details.footprint);
  const bool is_steady = static_cast<double>(details.footprint) <= steady_footprint * static_cast<double>(before);
  if (++visits.count >= enough_visits && is_steady && !kind->is_tentative) is_done_ = true;
}

void Sampling::tried(const Kinds::Kind* kind) {
  if (kind != nullptr && ++visits_[kind].count >= enough_trials) is_trying_ = false;
}

void Sampling::spent(int rank, double picoseconds) {
  cost_ += picoseconds;
  if (rank == followed_ && (is_active_ || is_trial_)) cost_of_followed_ += picoseconds;
}

}  // namespace mpiemu::compute
