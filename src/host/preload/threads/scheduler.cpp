// The scheduler as the program's threads see it. Its own thread is in timekeeper.cpp.
#include "host/preload/threads/scheduler.hpp"

#include "host/fiber/rank_process.hpp"
#include "host/preload/process_rank.hpp"
#include "host/preload/threads/calls.hpp"

namespace mpiemu::host::threads {
namespace {

using Stage = Thread::Stage;

constinit Scheduler* scheduler_of_process = nullptr;

// So many misses in a row are plainly a spin. While one thread calls MPI they cost the host less, and the simulator
// sees them.
constexpr Count misses_side_by_side = 1024;
constexpr Count misses_alone = 100'000;
constexpr double longest_turn_of_a_spin = 10e6;
constexpr int share_of_spin = 64;

bool is_local(FunctionId function) { return function == FunctionId::none || function_with(function)->traits.local; }

}  // namespace

thread_local constinit Calls calls;

// A thread that waits for the lock looks blocked to the kernel, and a handler must not wait for it again.
class Scheduler::Guard {
 public:
  explicit Guard(Scheduler& scheduler) : lock_(scheduler.state_, std::defer_lock) {
    if (std::exchange(calls.has_state, true)) return;
    Thread* const thread = Thread::current();
    if (thread != nullptr) thread->is_knocking = true;
    lock_.lock();
    if (thread != nullptr) thread->is_knocking = false;
  }
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard() {
    if (!lock_) return;
    lock_.unlock();
    calls.has_state = false;
  }

 private:
  std::unique_lock<std::mutex> lock_;
};

Scheduler* Scheduler::find() { return scheduler_of_process; }
void Scheduler::forget() { scheduler_of_process = nullptr; }

// It is never destroyed, since threads may outlive main().
Scheduler& Scheduler::get() {
  if (scheduler_of_process != nullptr) return *scheduler_of_process;
  Scheduler& made = *(scheduler_of_process = new Scheduler);
  made.self();
  if (port::Port* const port = fiber::process_port()) made.attach(*port);
  return made;
}

void Scheduler::attach(port::Port& port) {
  Thread& thread = self();
  // A callback may be the first to start a thread.
  if (port.inside_function()) calls = {.depth = 1, .entry = Calls::Entry::sole};
  if (port.is_handing_over()) reclaim_library();
  const Guard guard(*this);
  port_ = &port;
  first_caller_ = &thread;
  thread.calls_mpi = true;
  clocks_.start(port.identity().bursts == port::BurstSource::none ? 0 : port.identity().slowdown,
                port.identity().cores);
  clocks_.reset_to(port.estimate());
  port.share(*this);
}

void Scheduler::stop() {
  const Guard guard(*this);
  is_stopped_ = true;
  alarms_.clear();
  while (end_first_wait(Time::max() - Time{1})) continue;
}

Thread& Scheduler::self() {
  if (Thread* const known = Thread::current()) return *known;
  const Guard guard(*this);
  Thread& thread = clocks_.add(clocks_.now());
  thread.begin();
  thread.stage = Stage::program;
  return thread;
}

void Scheduler::arrive(Thread& thread) {
  const Guard guard(*this);
  if (thread.stage == Stage::program) thread.spin_run += clocks_.advance(thread);
  thread.stage = Stage::ours;
  thread.set_held(false);
  thread.is_running = false;
  thread.come_to_rest();
}

void Scheduler::depart(Thread& thread) {
  const Guard guard(*this);
  if (is_concurrent_ || waits_ > 0 || !alarms_.empty() || follows_clocks_) note_change();
  thread.is_running = true;
  thread.skip_run_time();
  thread.stage = Stage::program;
}

Thread& Scheduler::expect_thread() {
  Thread& parent = self();
  const Guard guard(*this);
  if (parent.stage == Stage::program) clocks_.advance(parent);
  has_newcomers_ = true;
  return clocks_.add(parent.clock);
}

void Scheduler::begin_thread(Thread& thread) {
  {
    const Guard guard(*this);
    thread.begin();
  }
  depart(thread);
}

void Scheduler::end_thread() {
  const Guard guard(*this);
  clocks_.end(self());
  note_change();
}

void Scheduler::forget_thread(const Thread& thread) {
  const Guard guard(*this);
  clocks_.remove(thread);
}

void Scheduler::joined(pthread_t handle) {
  Thread& thread = self();
  const Guard guard(*this);
  if (thread.stage == Stage::program) clocks_.advance(thread);
  thread.wait_until(clocks_.take_end_of(handle));
  // It may have spun for that one's sleep, which neither a sample's estimate nor a filter for noise may shorten.
  thread.has_waited |= follows_clocks_;
}

bool Scheduler::has_library() const { return calls.has_library; }
bool Scheduler::is_sole_caller() const {
  return !is_concurrent_ && Thread::current() == first_caller_ && first_caller_->wait == nullptr;
}

void Scheduler::reclaim_library() {
  if (calls.is_timekeeper || calls.has_library) return;
  Thread& thread = self();
  thread.is_knocking = true;
  library_.lock();
  calls.has_library = true;
  thread.is_knocking = false;
  if (calls.depth > 0 && thread.stage == Stage::program) thread.stage = Stage::ours;
}

// Not in a reduction, which runs while the simulator has the port.
void Scheduler::lend_library() {
  if (calls.is_timekeeper || !calls.has_library || port_->is_handing_over()) return;
  if (calls.depth > 0 && self().stage == Stage::ours) depart(self());
  calls.has_library = false;
  library_.unlock();
}

void Scheduler::enter(FunctionId function, const void* caller) {
  if (calls.depth > 0) {
    calls.borrowings = calls.borrowings << 1 | (calls.has_library ? 0 : 1);
    ++calls.depth;
    reclaim_library();
    return port_->open_call(FunctionId::none, nullptr);
  }
  Thread& thread = self();
  calls.depth = 1;
  // Where the meter runs, it has to stop first.
  if (!is_sole_caller()) arrive(thread);
  reclaim_library();
  begin_call(thread, function, caller);
}

void Scheduler::begin_call(Thread& thread, FunctionId function, const void* caller) {
  if (&thread == first_caller_ && !is_concurrent_) {
    calls.entry = Calls::Entry::sole;
    const bool has_waited = follows_clocks_ && thread.has_waited;
    port_->end_burst(has_waited ? FunctionId::none : function, caller);
    {
      const Guard guard(*this);
      thread.spin_run += clocks_.advance(thread);
      thread.is_running = false;
      thread.come_to_rest();
    }
    // The burst does not hold the time for which the thread has waited for others' sleep.
    if (has_waited) sleep_up_to(thread.clock);
    if (has_waited && function != FunctionId::none) port_->note_call(function, caller);
    if (function != FunctionId::none) thread.function = function;
    // Where runs repeat exactly, it must not depend on the host who comes first.
    if (!is_local(function) && has_newcomers_ && !clocks_.counts_compute() && is_needed()) {
      Wait turn{.deadline = port_->estimate()};
      park(thread, turn);
    }
    return;
  }

  if (&thread == first_caller_) port_->drop_burst();
  calls.entry = is_local(function) ? Calls::Entry::local : Calls::Entry::concurrent;
  if (calls.entry == Calls::Entry::local) return port_->open_call(FunctionId::none, nullptr);
  thread.calls_mpi = true;
  if (!is_concurrent_.exchange(true)) become_concurrent();
  Wait turn{.deadline = thread.clock};
  thread.function = function;
  park(thread, turn);
  port_->open_call(function, caller);
}

// The simulator has yet to hear of the time that the sole caller's burst has lasted.
void Scheduler::become_concurrent() {
  port_->rest_meter();
  const Time told = port_->ask(port::Synchronize{}).now;
  Time gap{}, sleep{};
  {
    const Guard guard(*this);
    gap = std::max(clocks_.now() - told, Time{});
    sleep = std::min(std::exchange(untold_sleep_, {}), gap);
  }
  if (sleep > Time{}) port_->ask(port::Sleep{sleep});
  if (gap > sleep) port_->pass(gap - sleep);
}

void Scheduler::leave() {
  if (calls.depth > 1) {
    port_->close_call(/*is_noted=*/false);
    --calls.depth;
    if ((std::exchange(calls.borrowings, calls.borrowings >> 1) & 1) != 0) lend_library();
    return;
  }
  Thread& thread = self();
  end_call(thread);
  calls.depth = 0;
  lend_library();
}

void Scheduler::end_call(Thread& thread) {
  thread.function = FunctionId::none;
  if (calls.entry == Calls::Entry::local) {
    port_->close_call(/*is_noted=*/false);
    return depart(thread);
  }
  if (is_concurrent_ && !port_->knows_time()) port_->ask(port::Synchronize{});
  bool is_alone = !is_concurrent_;
  {
    const Guard guard(*this);
    thread.idle_clock_reads = 0;
    untold_sleep_ = {};
    if (is_concurrent_ && &thread == first_caller_ &&
        std::ranges::count(clocks_.threads(), true, &Thread::calls_mpi) == 1) {
      is_concurrent_ = false;
      is_alone = true;
      port_->wake_meter();
    }
    if (!is_alone) clocks_.move_to(port_->estimate());
    follows_clocks_ = is_alone && clocks_.reset_to(port_->estimate());
  }
  if (!is_alone) port_->close_call(/*is_noted=*/true);
  depart(thread);
  if (is_alone) port_->begin_burst();
}

void Scheduler::sleep_up_to(Time time) {
  const Time now = port_->ask(port::Synchronize{}).now;
  if (time > now) port_->ask(port::Sleep{time - now});
}

void Scheduler::catch_up() {
  if (calls.entry != Calls::Entry::local || calls.depth > 1) return;
  const Time now = port_->ask(port::Synchronize{}).now;
  port_->pass(std::max(self().clock - now, Time{}));
}

Time Scheduler::read_clock() {
  Thread& thread = self();
  if (calls.has_state) return thread.clock;
  const Guard guard(*this);
  if (thread.stage == Stage::program) thread.spin_run += clocks_.advance(thread);
  if (!clocks_.counts_compute() && ++thread.idle_clock_reads > port::free_clock_reads)
    thread.clock += port::clock_read_cost;
  return thread.shown = thread.clock;
}

// Threads that have just ended a parallel region need only a moment to block.
bool Scheduler::is_needed() {
  for (int looks = 3;; sched_yield()) {
    const Guard guard(*this);
    if (is_concurrent_ || waits_ > 0 || !alarms_.empty()) return true;
    if (clocks_.look().is_quiet()) return has_newcomers_ = false;
    if (--looks == 0) return true;
  }
}

void Scheduler::await(std::span<const port::RequestId> requests, port::Need need) {
  Wait wait{.requests = {requests.begin(), requests.end()}, .need = need};
  park(self(), wait);
}

void Scheduler::await_news() {
  Wait wait{.news = news_};
  park(self(), wait);
}

void Scheduler::tell_news() { ++news_; }

// A spin is fast-forwarded as in the simulator, which cannot see what the other threads are about to do.
void Scheduler::polled(bool has_found) {
  Thread& thread = self();
  if (has_found || thread.misses++ == 0) {
    thread.misses = has_found ? 0 : 1;
    thread.spin_start = port_->estimate();
    thread.spin_run = 0;
  }
  if (has_found) return;
  Wait wait{.deadline = port_->estimate()};
  const bool is_spinning = thread.misses > (is_concurrent_ ? misses_side_by_side : misses_alone) &&
                           !port_->identity().has_exact_polls &&
                           thread.spin_run < longest_turn_of_a_spin * static_cast<double>(thread.misses);
  if (is_spinning && is_needed()) {
    wait.deadline += (wait.deadline - thread.spin_start) / share_of_spin;
    wait.news = news_;
    wait.stands_for_polls = true;
  } else if (is_concurrent_) {
    return;  // its next call waits for its turn
  } else {
    constexpr Count misses_between_looks = 64;
    const Guard guard(*this);
    if (next_deadline() > wait.deadline && (thread.misses % misses_between_looks != 0 || clocks_.look().is_quiet()))
      return;
  }
  park(thread, wait);
}

void Scheduler::add_wait(Thread& thread, Wait& wait) {
  thread.wait = &wait;
  ++waits_;
  note_change();
}

bool Scheduler::park(Thread& thread, Wait& wait) {
  const bool had_library = calls.has_library;
  {
    const Guard guard(*this);
    if (had_library) strike_completed(wait);
    add_wait(thread, wait);
    thread.stage = Stage::parked;
    // It is quicker to take the next steps here than to wake the timekeeper for them.
    while (had_library && step(/*has_waited=*/false) == Next::at_once) continue;
  }
  if (!wait.is_over) lend_library();
  // A sleep may also end in the thread's cancellation.
  const auto withdraw = [this](Thread* own) {
    const Guard guard(*this);
    own->stage = Stage::ours;
    if (std::exchange(own->wait, nullptr) != nullptr) --waits_;
  };
  for (const std::unique_ptr<Thread, decltype(withdraw)> guard(&thread, withdraw); !wait.is_over;) {
    if (!thread.sleep_at_gate() && calls.depth == 0) break;
  }
  if (had_library) {
    reclaim_library();
    if (is_concurrent_) port_->note({thread.number, thread.function});
  }
  return wait.is_over;
}

bool Scheduler::sleep_until(Time deadline) {
  Thread& thread = self();
  arrive(thread);
  Wait wait{.deadline = deadline};
  const auto go_on = [this](Thread* own) {
    if (!calls.has_library) depart(*own);
  };
  const std::unique_ptr<Thread, decltype(go_on)> guard(&thread, go_on);
  return is_stopped_ || park(thread, wait);
}

void Scheduler::wait_outside(Wait& wait, const std::function<void()>& really_wait) {
  Thread& thread = self();
  {
    const Guard guard(*this);
    clocks_.advance(thread);
    add_wait(thread, wait);
  }
  const auto withdraw = [this](Thread* own) {
    const Guard guard(*this);
    if (std::exchange(own->wait, nullptr) != nullptr) --waits_;
    depart(*own);
  };
  const std::unique_ptr<Thread, decltype(withdraw)> guard(&thread, withdraw);
  really_wait();
}

std::optional<Scheduler::Alarm> Scheduler::set_alarm(std::uintptr_t key, std::optional<Alarm> alarm) {
  const Guard guard(*this);
  std::optional<Alarm> before = find_alarm(key);
  alarms_.erase(key);
  if (!alarm) return before;
  alarms_.emplace(key, std::move(*alarm));
  note_change();
  return before;
}

std::optional<Scheduler::Alarm> Scheduler::find_alarm(std::uintptr_t key) {
  const Guard guard(*this);
  const auto found = alarms_.find(key);
  return found == alarms_.end() ? std::nullopt : std::optional(found->second);
}

void Scheduler::pause_threads() {
  const Guard guard(*this);
  for (const Thread& thread : clocks_.threads()) {
    if (!thread.is_running || thread.stage != Stage::program || thread.wait != nullptr || &thread == Thread::current())
      continue;
    Thread::set_paused(true);
    thread.signal();
  }
}

}  // namespace mpiemu::host::threads
