#include "port/port.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "base/file_log.hpp"
#include "compute/loop_state.hpp"
#include "compute/meter.hpp"

namespace mpiemu::port {
namespace {

// A rank may make any number of local calls without waiting. From this size on, the simulator merges their notes.
constexpr std::size_t full_batch = 7 << 10;
// More than this between two readings of the clock is work, which only the compute model can time.
constexpr double idle_turn_picoseconds = compute::long_burst_picoseconds;
// No file can be written and seen again sooner.
constexpr double unnoticed_picoseconds = 20e6;

}  // namespace

thread_local constinit const void* translated_caller = nullptr;

Port::Port(Link& link, Replies first) : link_(&link), identity_(*first.begin().as<Identity>()) {
  const std::span<const char> name = first.begin().items<Identity>();
  node_name_.assign(name.begin(), name.end());
  if (identity_.bursts == BurstSource::none) return;
  meter_ = &compute::Meter::of_this_process();
  meter_->start();
}

void Port::end_burst(FunctionId function, const void* caller) {
  if (depth_++ > 0) return;
  double host_picoseconds = 0;
  if (meter_ != nullptr) {
    host_picoseconds = meter_->stop();
    if (host_picoseconds < 0 || attends_) [[unlikely]]
      host_picoseconds = read_meter();
    if (identity_.bursts != BurstSource::none) add_to_clock(host_picoseconds);
  }
  if (function != FunctionId::none) function_ = function;
  batch_.emplace<Enter>(function, host_picoseconds, reinterpret_cast<Address>(caller));
  if (batch_.size() >= full_batch) [[unlikely]]
    hand_over(Reply::type_of<Clock>, /*is_partial=*/true);
}

void Port::begin_burst() {
  if (--depth_ > 0) return;
  if (identity_.is_traced) batch_.add(Leave{});
  if (meter_ != nullptr) meter_->start();
}

void Port::open_call(FunctionId function, const void* caller) {
  ++depth_;
  if (function != FunctionId::none) note_call(function, caller);
}

void Port::note_call(FunctionId function, const void* caller) {
  batch_.emplace<Enter>(function_ = function, 0.0, reinterpret_cast<Address>(caller));
}

void Port::close_call(bool is_noted) {
  --depth_;
  if (is_noted && identity_.is_traced) batch_.add(Leave{});
}

void Port::rest_meter() {
  is_meter_at_rest_ = true;
  attends_ = false;
  thread_ = nullptr;
}

void Port::drop_burst() {
  if (meter_ != nullptr) meter_->drop();
}

void Port::wake_meter() {
  is_meter_at_rest_ = false;
  attend({});
  thread_ = __builtin_thread_pointer();
}

[[gnu::noinline]] void Port::attend(const Attend& asked) {
  if (is_meter_at_rest_) return;
  lists_accesses_ = asked.attention.accesses;
  asks_for_loop_state_ = asked.asks_for_loop_state;
  compute::Attention attention = asked.attention;
  attention.accesses |= asks_for_loop_state_;
  attends_ = attention.any();
  compute::Meter& meter = compute::Meter::of_this_process();
  meter.attend(attention);
  meter_ = attends_ || identity_.bursts != BurstSource::none ? &meter : nullptr;
}

[[gnu::noinline]] double Port::read_meter() {
  compute::Meter::Reading reading = meter_->read(identity_.cores);
  const compute::Sampler::Sample& sample = reading.sample;
  if (lists_accesses_) batch_.add(Accessed{}, sample.accesses);
  if (asks_for_loop_state_) {
    const auto state = compute::LoopState::of_caller();
    batch_.add(
        Looped{state.checksum, compute::has_sampler && (!sample.lists_all || state.is_changed_by(sample.accesses))});
  }
  if (identity_.bursts == BurstSource::none) return 0;
  reading.details.page_faults += static_cast<float>(heap.take_faults());
  batch_.add(Measured{reading.details}, sample.phases);
  return reading.host_picoseconds;
}

Probed Port::probe(const Probe& probe) {
  if (probe.mode == WaitMode::block && !needs_scheduler()) return ask(probe);
  for (;; scheduler_->await_news()) {
    const Probed probed = ask(Probe{probe.envelope, WaitMode::poll, probe.claims});
    if (probe.mode == WaitMode::poll) polled(probed.found);
    if (probed.found || probe.mode == WaitMode::poll) return probed;
  }
}

bool Port::await_news() {
  if (!needs_scheduler()) return false;
  scheduler_->await_news();
  return true;
}

void Port::note_switch() {
  if (meter_ != nullptr) meter_->note_switch();
}

void Port::spend(LocalWork work) {
  if (is_waiting_ || work.bytes == 0) return;
  batch_.add(work);
  knows_time_ = false;
}

double Port::apply(const Reduction& reduction, const void* in, void* inout, Bytes bytes) {
  const auto code = [&] { port::apply(reduction, in, inout, bytes); };
  if (identity_.bursts != BurstSource::none) return meter_->time(code);
  code();
  return 0;
}

void Port::publish() {
  if (identity_.bursts == BurstSource::none || computed_ + meter_->so_far() < unnoticed_picoseconds) return;
  enter(FunctionId::none, nullptr);
  ask(Synchronize{});
  leave();
}

void Port::mark_loading() {
  if (identity_.bursts == BurstSource::none) return;
  enter(FunctionId::none, nullptr);
  batch_.add(Loading{});
  if (!is_meter_at_rest_) meter_->stop_sampling();
  leave();
}

void Port::note_new_thread() {
  if (meter_ != nullptr) meter_->note_new_thread();
}

void Port::used_input(UsedInput::Kind kind, std::string_view name) {
  if (!link_->listed_inputs.emplace(kind, name).second) return;
  if (scheduler_ != nullptr) scheduler_->reclaim_library();
  batch_.add(UsedInput{kind}, std::span(name));
  if (scheduler_ != nullptr) scheduler_->lend_library();
}

void Port::refuse_command() {
  link_->refuse(fmt::format("rank {}: a user-defined operation may make only local MPI calls", identity_.rank));
  std::abort();  // GCC does not trust [[noreturn]] on a virtual function
}

std::optional<Communicator> Port::communicator_of(const Made& made) {
  if (!made.is_member) return std::nullopt;
  if (made.is_strided) return Communicator{made.id, Group::strided(made.first, made.stride, made.size), made.rank};
  if (!link_->listed_groups.contains(made.id)) {
    batch_.add(ListMembers{made.id});
    const std::span<const int> members = hand_over(Reply::type_of<Members>).items<Members>();
    link_->listed_groups[made.id] = Group::of({members.begin(), members.end()});
  }
  return Communicator{made.id, link_->listed_groups[made.id], made.rank};
}

void Port::free(CommunicatorId communicator) {
  link_->listed_groups.erase(communicator);
  post(Free{communicator});
}

// A loop that only reads the clock would crawl if it asked each time.
void Port::add_to_clock(double host_picoseconds) {
  computed_ += host_picoseconds;
  const bool is_idle_turn = idle_clock_reads_ >= free_clock_reads && host_picoseconds < idle_turn_picoseconds;
  knows_time_ = knows_time_ && is_idle_turn && identity_.bursts != BurstSource::saved;
  if (knows_time_) now_ += from_picoseconds(host_picoseconds * identity_.slowdown);
}

Time Port::now(const void* caller) {
  if (is_in_reduction()) return now_;
  if (scheduler_ != nullptr && !scheduler_->is_sole_caller()) return scheduler_->read_clock();
  enter(FunctionId::none, caller);
  if (has_commands_) ask(Synchronize{});
  if (!knows_time_) hand_over(Reply::type_of<Clock>);
  if (idle_clock_reads_ < free_clock_reads) {
    ++idle_clock_reads_;
  } else {
    now_ += clock_read_cost;
  }
  batch_.add(ReadClock{now_});
  const Time shown = now_;
  leave();
  return shown;
}

void Port::sleep(Time duration) {
  if (is_in_reduction()) return;
  enter(FunctionId::none, nullptr);
  ask(Sleep{duration});
  leave();
}

void Port::work(Time duration, bool is_start) {
  if (duration > Time{}) work_through(Compute{static_cast<double>(duration.count()), is_start});
}

void Port::fail(int status, std::string_view message) {
  if (is_in_reduction()) link_->refuse(fmt::format("rank {} in a user-defined operation: {}", identity_.rank, message));
  std::fflush(nullptr);
  enter(FunctionId::none, nullptr);
  post(Fail{status}, std::span(message));
  if (attends_) attend({});
  link_->hand_over(batch_.records());  // the simulator may still read this rank's memory
  std::abort();
}

void Port::end(int status) {
  if (is_in_reduction()) return;  // its host finds it gone
  enter(FunctionId::none, nullptr);
  if (scheduler_ != nullptr) scheduler_->catch_up();
  // Some were loaded since the start.
  if (identity_.lists_inputs && identity_.rank == 0) log_loaded_libraries();
  post(End{status});
  if (attends_) attend({});
  link_->hand_over_last(batch_.records());
}

}  // namespace mpiemu::port
