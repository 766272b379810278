#pragma once

#include <array>
#include <bit>
#include <vector>

#include "base/units.hpp"

namespace mpiemu::engine {

// Something that can happen. The queue only points to it, so scheduling allocates nothing.
class Event {
 public:
  virtual void fire() = 0;

 protected:
  ~Event() = default;
};

// The simulated clock. Events fire in order of time, and at equal times in the order they were scheduled.
//
// This is a radix heap: time never runs backwards, so an event can be filed under the highest bit in which its time
// differs from now. Ranks in lockstep make long runs of equal times, which a radix heap never has to sort.
class EventQueue {
 public:
  Time now() const { return now_; }
  std::size_t pending() const { return pending_; }

  // Of the next event to fire, or Time::max() if there is none.
  Time next_time() const;

  // `time` must not lie in the past. An event may be in the queue several times.
  void schedule(Time time, Event& event) {
    if (time < now_) [[unlikely]]
      refuse_time();
    ++pending_;
    file({time, &event});
  }

  // Fires events until none is left, one of them calls stop(), or the user interrupts.
  void run() { run_some(SIZE_MAX); }
  // The same for at most so many. Returns whether it would go on.
  bool run_some(std::size_t most);
  void stop() { stopped_ = true; }

  // For a time past the limit. Throws Error.
  [[noreturn]] static void refuse_time();

 private:
  struct Entry {
    Time time;
    Event* event;
  };

  void file(const Entry& entry) {
    const auto bucket = std::bit_width(static_cast<std::uint64_t>(entry.time.count() ^ now_.count()));
    buckets_[bucket].push_back(entry);
    occupied_ |= std::uint64_t{1} << bucket;
  }
  void advance_clock();

  Time now_{};
  std::size_t pending_ = 0;
  std::size_t fired_now_ = 0;   // how much of bucket 0, the present instant, is done
  std::uint64_t occupied_ = 0;  // a bit for each bucket in use
  bool stopped_ = false;
  std::array<std::vector<Entry>, 64> buckets_;
};

}  // namespace mpiemu::engine
