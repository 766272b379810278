#include "compute/sampling.hpp"

#include <algorithm>
#include <bit>

namespace mpiemu::compute {
namespace {

// Unknown bursts matter once they add up to this, and to this share of all.
constexpr double least_wanted = 0.5e9;
constexpr double least_wanted_share = 0.002;

// The host's time that may go on bursts that are not known to come again.
constexpr double free_cost = 1e12;
constexpr double affordable_share = 0.1;
constexpr double refreshing_share = 0.03;

constexpr int enough_visits = 2;
constexpr int enough_trials = 16;
constexpr double steady_footprint = 1.02;

}  // namespace

bool Sampling::can_afford() const { return cost_ < free_cost + affordable_share * computed_; }

bool Sampling::is_wanted(Site turn) const {
  const auto unknown = unknown_.find(turn);
  return unknown != unknown_.end() && unknown->second.time > std::max(least_wanted, least_wanted_share * computed_) &&
         (unknown->second.recurs || can_afford());
}

bool Sampling::wants_any() const {
  return std::ranges::any_of(unknown_, [this](const auto& each) { return is_wanted(each.first); });
}

bool Sampling::wants_refreshing() const {
  return followed_ >= 0 &&
         computed_ - computed_at_last_sample_ > std::max(free_cost, cost_of_followed_ / refreshing_share);
}

Attention Sampling::decide(int rank, Site from) {
  const bool is_elsewhere = followed_ < 0 || missed_ > Count{2} * ranks_;
  const bool is_new = (is_elsewhere && (is_eager_ ? wants_any() : is_wanted(from))) ||
                      (wants_refreshing() && (rank != followed_ || ranks_ == 1));
  if (is_new) {
    followed_ = rank;
    missed_ = 0;
    trials_.clear();
    cost_of_followed_ = 0;
    computed_at_last_sample_ = computed_;
  }
  if (rank != followed_) return {};
  const bool is_needed = is_new || is_wanted(from);
  if (is_needed && (is_new || !is_active_)) visits_.clear();
  const bool was_active = std::exchange(is_active_, is_needed || (is_active_ && !is_done_ && can_afford()));
  is_done_ = false;
  if (is_active_ || was_active) is_trying_ = !is_active_ && ranks_ > 1;
  if (was_active && !is_active_) visits_.clear();
  is_idle_ = !is_active_ && !is_trying_ && !wants_any();
  // In an order that no period of the program's can match.
  const auto trials = is_trying_ ? trials_.find(from) : trials_.end();
  return {.memory = is_active_,
          .is_new = is_new,
          .warm = trials != trials_.end() && std::popcount(trials->second++) % 2 == 0};
}

void Sampling::tried(const Kinds::Kind* kind, const Details& details) {
  cost_ += details.sampling_cost;
  cost_of_followed_ += details.sampling_cost;
  if (kind != nullptr && ++visits_[kind].count >= enough_trials) is_trying_ = false;
}

void Sampling::ran(int rank, Site turn, double time, bool is_known) {
  if (!is_possible_) return;
  computed_ += time;
  if (!is_known) {
    Unknown& unknown = unknown_[turn];
    unknown.time += time;
    unknown.recurs |= unknown.rank == rank;
    if (unknown.rank < 0) unknown.rank = rank;
    ++missed_;
  }
  if ((!is_known && is_wanted(turn)) || wants_refreshing()) is_idle_ = false;
}

void Sampling::sampled(Site turn, const Kinds::Kind* kind, const Details& details) {
  cost_ += details.sampling_cost;
  cost_of_followed_ += details.sampling_cost;
  computed_at_last_sample_ = computed_;
  unknown_.erase(turn);
  if (kind == nullptr) return;
  missed_ = 0;
  trials_.try_emplace(turn);
  Visits& visits = visits_[kind];
  const Bytes before = std::exchange(visits.footprint, details.footprint);
  const bool is_steady = static_cast<double>(details.footprint) <= steady_footprint * static_cast<double>(before);
  if (++visits.count >= enough_visits && is_steady && !kind->is_tentative) is_done_ = true;
}

}  // namespace mpiemu::compute
