#include "engine/event_queue.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/interruption.hpp"

namespace mpiemu::engine {

bool EventQueue::run_some(std::size_t most) {
  // With many ranks an event is rarely in the cache, and those of one instant are known ahead.
  constexpr std::size_t look_ahead = 4;
  stopped_ = false;
  for (; pending_ > 0 && !stopped_ && was_interrupted == 0; --most) {
    if (most == 0) return true;
    if (fired_now_ == buckets_[0].size()) advance_clock();
    if (fired_now_ + look_ahead < buckets_[0].size()) __builtin_prefetch(buckets_[0][fired_now_ + look_ahead].event);
    --pending_;
    buckets_[0][fired_now_++].event->fire();
  }
  return false;
}

Time EventQueue::next_time() const {
  if (pending_ == 0) return Time::max();
  if (fired_now_ < buckets_[0].size()) return now_;
  return std::ranges::min(buckets_[std::countr_zero(occupied_ & ~std::uint64_t{1})], {}, &Entry::time).time;
}

void EventQueue::advance_clock() {
  buckets_[0].clear();
  fired_now_ = 0;
  occupied_ &= ~std::uint64_t{1};

  std::vector<Entry>& nearest = buckets_[std::countr_zero(occupied_)];
  occupied_ &= occupied_ - 1;
  now_ = std::ranges::min(nearest, {}, &Entry::time).time;
  // These fire next, so if they are few they are worth fetching into the cache.
  constexpr std::size_t few = 32;
  for (const Entry& entry : nearest) {
    if (nearest.size() <= few) __builtin_prefetch(entry.event);
    file(entry);
  }
  nearest.clear();
}

// Costs are never negative, so a time in the past is one that overflowed.
void EventQueue::refuse_time() { throw Error("simulated time has passed its limit of 106 days"); }

}  // namespace mpiemu::engine
