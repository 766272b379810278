// The loops of OSU's one-sided tests, between ranks 0 and 1.

#include <limits>
#include <utility>

#include "calibrate/loops/runner.hpp"

namespace mpiemu::calibrate {
namespace {

using AccessKind = port::Access::Kind;

// MPI's window, as far as these loops use it.
class BenchmarkWindow {
 public:
  explicit BenchmarkWindow(Runner& rank) : rank_(rank), test_(rank.setup.loop.one_sided) {
    rank.finish({rank.port.start(port::Expose{.base = base, .size = std::numeric_limits<Bytes>::max()})});
    rank.barrier();
  }

  void operate() {
    using enum OneSidedTest;
    const bool reads = test_ == get_latency || test_ == get_bw;
    const bool combines = test_ == acc_latency || test_ == get_acc_latency || test_ == fop_latency;
    const bool fetches = reads || test_ == get_acc_latency || test_ == fop_latency || test_ == cas_latency;
    for (int nth = 0; nth < (rank_.setup.is_windowed() ? rank_.setup.loop.messages() : 1); ++nth) {
      start({.kind = reads                  ? AccessKind::read
                     : combines             ? AccessKind::combine
                     : test_ == cas_latency ? AccessKind::swap_if_equal
                                            : AccessKind::replace,
             .bytes = rank_.bytes,
             .data = 2 * base + nth * rank_.bytes,
             .result = fetches ? 3 * base : 0});
    }
  }

  void ask(AccessKind kind, int target) {
    start({.kind = kind}, target);
    flush(false);
  }
  void flush(bool remotely) {
    if (remotely && is_unconfirmed_) start({.kind = AccessKind::flush});
    rank_.finish(std::exchange(open_, {}));
  }
  void fence() {
    flush(true);
    rank_.barrier();
  }

  // The lock on a target is taken when it is first needed.
  void operate_with_all_locked() {
    ask(AccessKind::lock_shared, rank_.me);
    ask(AccessKind::lock_shared, rank_.partner);
    operate();
    for (const int target : {0, 1}) start({.kind = AccessKind::unlock}, target);
    flush(false);
  }

  void post() {
    exposure_ = {rank_.start_receive(rank_.partner, 0, completed), rank_.start_send(rank_.partner, 0, false, posted)};
  }
  void wait() { rank_.finish(exposure_); }
  void access_epoch() {
    rank_.finish({rank_.start_receive(rank_.partner, 0, posted)});
    operate();
    flush(true);
    rank_.finish({rank_.start_send(rank_.partner, 0, false, completed)});
  }

 private:
  static constexpr Address base = Address{1} << 48;
  static constexpr int posted = 1;
  static constexpr int completed = 2;

  void start(port::Access access, std::optional<int> target = {}) {
    access.target = target.value_or(rank_.partner);
    access.has_payload = false;
    is_unconfirmed_ = !access.is_answered();
    open_.push_back(rank_.port.start(access, std::span<const port::Segment>()));
  }

  Runner& rank_;
  OneSidedTest test_;
  bool is_unconfirmed_ = false;
  std::vector<port::RequestId> open_;
  std::vector<port::RequestId> exposure_;
};

void passive_turn(BenchmarkWindow& window, Synchronization synchronization) {
  if (synchronization == Synchronization::lock_all) return window.operate_with_all_locked();
  if (synchronization == Synchronization::lock) window.ask(AccessKind::lock_shared, 1);
  window.operate();
  synchronization == Synchronization::lock ? window.ask(AccessKind::unlock, 1)
                                           : window.flush(synchronization == Synchronization::flush);
}

// In a test of latency the two take turns.
void active_turn(BenchmarkWindow& window, const Runner& rank) {
  const bool is_two_way = rank.setup.loop.one_sided == OneSidedTest::put_bibw;
  const bool is_fenced = rank.setup.loop.synchronization == Synchronization::fence;
  if (is_fenced) window.fence();
  for (int origin = 0; origin < (rank.setup.is_windowed() ? 1 : 2); ++origin) {
    const bool is_origin = is_two_way || rank.me == origin, is_target = is_two_way || rank.me != origin;
    if (is_fenced) {
      if (is_origin) window.operate();
      window.fence();
      continue;
    }
    if (is_target) window.post();
    if (is_origin) window.access_epoch();
    if (is_target) window.wait();
  }
}

}  // namespace

RankTime time_one_sided(Runner& rank) {
  const Synchronization synchronization = rank.setup.loop.synchronization;
  const bool is_active = synchronization == Synchronization::fence || synchronization == Synchronization::pscw;
  BenchmarkWindow window(rank);
  const auto turn = [&] {
    if (is_active) active_turn(window, rank);
    if (!is_active && rank.me == 0) passive_turn(window, synchronization);
  };
  const bool is_windowed = rank.setup.is_windowed();
  // What is only complete here can pile up at the target.
  const int turns = synchronization == Synchronization::flush_local && !is_windowed ? 200 : 2;
  const double seconds = rank.timed(rank.is_warm ? 2 : 20, turns, turn);
  window.fence();
  return {seconds / (is_windowed ? rank.setup.loop.messages() : is_active ? 2 : 1)};
}

}  // namespace mpiemu::calibrate
