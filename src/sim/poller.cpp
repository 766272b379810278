#include "sim/poller.hpp"

#include <fmt/core.h>

namespace mpiemu::sim {
namespace {

constexpr Count exact_streak = 1024;
constexpr Count exact_in_a_run = 2'000'000;
constexpr Count exact_counted_streak = 20'000'000;
constexpr Count exact_counted_in_a_run = 200'000'000;
// A loop may poll for each of its neighbours in turn.
constexpr std::size_t longest_cycle = 256;
constexpr Count most_futile_misses = 30'000'000;
constexpr Time longest_spin = std::chrono::days{50};

}  // namespace

Time Poller::begin_poll() {
  const Time now = client_->processor.clock();
  const bool reads_clock = std::exchange(reads_clock_, false);
  if (misses_ == 0) spin_start_ = now;
  spin_compute_ = misses_ == 0 ? Time{} : spin_compute_ + last_compute_;
  Time deadline = now + cluster_->platform().poll_overhead;
  // In an idle job, only a loop that counts its polls or reads the clock can end.
  const bool is_spinning =
      misses_ >= exact_streak && all_->misses >= exact_in_a_run && is_tight() && (reads_clock || !job_is_idle());
  if (all_->futile_misses > most_futile_misses || now - spin_start_ > longest_spin) {
    all_->are_hopeless = true;
    cluster_->events.stop();
  } else if (is_spinning && may_skip_turns()) {
    // A clock or a store into a window can end a loop too.
    has_skipped_turns_ = loop_ == Loop::counts && !reads_clock && !client_->has_windows;
    all_->were_fast_forwarded |= loop_ == Loop::counts;
    client_->wakes_for_any = !client_->processor.has_backlog();
    if (client_->wakes_for_any) deadline += (now - spin_start_) / (reads_clock ? 1024 : 8);
  }
  set_timer(deadline);
  return deadline;
}

bool Poller::may_skip_turns() {
  if (loop_ == Loop::unknown) {
    loop_ = all_->counting_calls.contains(call_site_) ? Loop::counts : Loop::inspected;
    states_.clear();
  }
  if (loop_ != Loop::counts) return loop_ == Loop::waits;
  return !all_->are_exact && (misses_ >= exact_counted_streak || all_->misses >= exact_counted_in_a_run);
}

// A program that comes back to a state will go on doing so, until something happens to it.
void Poller::looped(const port::Looped& state) {
  if (loop_ != Loop::inspected) return;
  if (state.has_stored || states_.size() == longest_cycle) {
    loop_ = Loop::counts;
    all_->counting_calls.insert(call_site_);
  } else if (std::ranges::count(states_, state.checksum) > 0) {
    loop_ = Loop::waits;
  }
  states_.push_back(state.checksum);
}

void Poller::refuse_skipped_turns() {
  has_skipped_turns_ = false;
  cluster_->fail(
      1, fmt::format("rank {}: a polling loop was fast-forwarded and then ended by its own count, so its time is "
                     "wrong; --exact-polls makes every turn",
                     client_->rank));
}

void Poller::count_miss() {
  ++misses_;
  ++all_->misses;
  all_->futile_misses = job_is_idle() && is_tight() ? all_->futile_misses + 1 : 0;
}

void Poller::set_timer(Time time) {
  if (std::exchange(timer_, time) == time) return;
  ++all_->timers;
  cluster_->events.schedule(time, *this);
}

void Poller::fire() {
  --all_->timers;
  if (timer_ == cluster_->events.now()) client_->processor.wake_at_once();
}

}  // namespace mpiemu::sim
