#include "sim/poller.hpp"

namespace mpiemu::sim {
namespace {

constexpr Count exact_streak = 1024;
constexpr Count exact_in_a_run = 2'000'000;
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
  } else if (is_spinning) {
    all_->were_fast_forwarded = true;
    client_->wakes_for_any = !client_->processor.has_backlog();
    if (client_->wakes_for_any) deadline += (now - spin_start_) / (reads_clock ? 1024 : 8);
  }
  set_timer(deadline);
  return deadline;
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
