#include "engine/event_queue.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace mpiemu::engine {

void EventQueue::run() {
  stopped_ = false;
  while (pending_ > 0 && !stopped_) {
    if (fired_now_ == buckets_[0].size()) advance_clock();
    --pending_;
    buckets_[0][fired_now_++].event->fire();
  }
}

void EventQueue::advance_clock() {
  buckets_[0].clear();
  fired_now_ = 0;
  occupied_ &= ~std::uint64_t{1};

  std::vector<Entry>& nearest = buckets_[std::countr_zero(occupied_)];
  occupied_ &= occupied_ - 1;
  now_ = std::ranges::min(nearest, {}, &Entry::time).time;
  for (const Entry& entry : nearest) file(entry);
  nearest.clear();
}

// Costs are never negative, so a time in the past is one that overflowed.
void EventQueue::refuse_time() { throw Error("simulated time has passed its limit of 106 days"); }

}  // namespace mpiemu::engine
