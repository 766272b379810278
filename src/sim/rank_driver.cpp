#include "sim/rank_driver.hpp"

#include "base/error.hpp"
#include "sim/countdown.hpp"

namespace mpiemu::sim {
namespace {

using namespace std::chrono_literals;
using observe::Observer;

// How far a rank's clock may be ahead of the simulation's. Ranks print in the order of their times to within this.
constexpr Time longest_lead = 1us;

// A longer pause between two libraries or modules is the program's work.
constexpr Time longest_loading = 250ms;

// Attention lasts for a turn, whose samples may fill a few batches. After so many, a new turn is taken to begin.
constexpr unsigned longest_turn = 8;

bool is_poll(port::Command command) {
  const auto* const probe = command.as<port::Probe>();
  return probe != nullptr ? probe->mode == port::WaitMode::poll : command.is_any_of<port::Test>();
}

}  // namespace

RankDriver::RankDriver(Run& run, int rank)
    : client_(run.cluster, rank),
      run_(&run),
      cluster_(&run.cluster),
      bursts_{rank},
      poller_(run.polls, run.cluster, client_) {
  const int node = cluster_->machine.ranks[rank].node;
  const std::string node_name = cluster_->platform().node_name(node);
  client_.replies.add(port::Identity{.rank = rank,
                                     .size = cluster_->size(),
                                     .node = node,
                                     .node_in_job = cluster_->machine.nodes_in_job[node],
                                     .local_rank = cluster_->machine.local_ranks[rank],
                                     .local_size = cluster_->machine.ranks_on_node[node],
                                     .program = cluster_->machine.program_of(rank),
                                     .cores = cluster_->machine.cores_per_rank(rank),
                                     .first_core = cluster_->machine.ranks[rank].core,
                                     .node_cores = cluster_->platform().node.cores(),
                                     .slowdown = run.computer.slowdown(rank),
                                     .bursts = run.computer.source(),
                                     .is_traced = cluster_->observers.follow_ports(),
                                     .lists_inputs = run.computer.lists_inputs(),
                                     .has_exact_polls = run.polls.are_exact},
                      std::span(node_name));
  processor().run(routine_.handle());
}

engine::Routine RankDriver::drive() {
  for (;;) {
    const port::Commands commands = run_code();
    if (run_->services.stores().watches(client_.rank)) [[unlikely]]
      find_stores(commands);
    for (const port::Command command : commands) {
      if (port::is_note(command)) {
        if (takes_time(command)) [[unlikely]]
          co_await pass_time(command);
        take_note(command);
        continue;
      }
      command_ = command;
      if (has_compute_for_engine()) [[unlikely]] {
        co_await spend_compute_in_engine();
      } else {
        spend_compute();
      }
      if (has_pending_stores_ && commands.ends_with(command)) [[unlikely]]
        co_await let_stores_pass();
      while (must_catch_up(command)) co_await (is_poll(command) ? poller_.catch_up() : processor().catch_up());
      co_await carry_out(command);
      if (!client_.is_satisfied()) co_await processor().progress_until_signalled();
      // A rank that has ended goes on polling, so that what it has sent can still be delivered.
      processor().set_polling(stage_ == Stage::ended);
      if (stage_ == Stage::ended || stage_ == Stage::failed) co_return;
      co_await processor().finish_tasks();
    }
    command_.reset();
    // Only then is it known what the rank's clock is to show.
    if (has_compute_for_engine()) [[unlikely]]
      co_await spend_compute_in_engine();
    if (has_pending_stores_) [[unlikely]]
      co_await let_stores_pass();
    while (lead() > longest_lead) co_await processor().catch_up();
  }
}

// No simulated time passes between the parts of a batch, so the rank cannot tell where it was cut.
port::Commands RankDriver::run_code() {
  held_.clear();
  for (unsigned part = 0;; ++part) {
    if (held_.size() == 0) client_.replies.emplace<port::Clock>(time_shown());
    if (stage_ != Stage::unborn && part % longest_turn == 0) ask_for_attention(/*is_renewed=*/part > 0);
    cluster_->host.start(client_.rank, client_.replies.records());
    const port::Commands commands = cluster_->host.join(client_.rank);
    client_.replies.clear();
    if (stage_ == Stage::unborn) stage_ = Stage::before_init;
    if (!commands.is_partial() && held_.size() == 0) [[likely]]
      return commands;
    hold(commands);
    if (!commands.is_partial()) return held_.records();
  }
}

inline void RankDriver::ask_for_attention(bool is_renewed) {
  port::Attend attend{.asks_for_loop_state = poller_.inspects_loop()};
  if (run_->computer.source() == port::BurstSource::meter)
    attend.attention = run_->computer.bursts().begin_turn(bursts_);
  const services::PendingStores& stores = run_->services.stores();
  attend.attention.accesses =
      stores.watches(client_.rank) && stores.could_read(client_.rank) && run_->computer.may_sample();
  if (attend.attention.any() || attend.asks_for_loop_state || is_renewed) [[unlikely]]
    client_.replies.add(attend);
}

// Keeps commands for later. Of the local calls between them only the time is kept, so they take no memory.
[[gnu::noinline]] void RankDriver::hold(port::Commands commands) {
  port::Merged merged;
  const auto keep_merged = [&] {
    if (merged.enters || merged.compute > Time{}) held_.add(std::exchange(merged, {}));
  };
  for (const port::Command command : commands) {
    const bool is_due = held_.size() == 0 && !merged.enters;
    if (const auto* const enter = command.as<port::Enter>()) {
      if (time_burst(*enter, is_due ? compute_ : merged.compute)) {
        keep_merged();
        held_.add(port::LongBurst{long_burst_});
      } else if (is_due) {
        take_note(command);
        continue;
      }
      if (merged.enters) tell_entered(function_with(merged.function), merged.call_site);
      merged = {merged.compute, true, enter->function, enter->call_site};
    } else if (command.is_any_of<port::Measured, port::UsedInput>() ||
               (is_due && port::is_note(command) && !command.is_any_of<port::Accessed>())) {
      take_note(command);
    } else if (const auto* const compute = command.as<port::Compute>()) {
      merged.compute += run_->computer.duration_of(client_.rank, *compute);
    } else if (const auto* const flops = command.as<port::Flops>()) {
      merged.compute += run_->computer.duration_of(client_.rank, *flops);
    } else if (const auto* const work = command.as<port::LocalWork>(); work != nullptr && merged.enters) {
      merged.compute += time_of(*work, function_with(merged.function));
    } else if (!merged.enters || !command.is_any_of<port::Leave>()) {
      keep_merged();
      command.visit([this](const auto& what, auto... items) { held_.add(what, items...); });
    }
  }
  keep_merged();
}

// Counts the call too. A long burst is put in hand, and then it returns true.
inline bool RankDriver::time_burst(const port::Enter& enter, Time& short_bursts) {
  const ApiFunction* const function = function_with(enter.function);
  if (function != nullptr) run_->profile.add_call(*function);
  Computer& computer = run_->computer;
  if (computer.source() == port::BurstSource::none) return false;
  const compute::Burst burst = computer.bursts().settle(bursts_, function, enter.call_site, enter.host_picoseconds);
  if (burst.host_picoseconds < compute::long_burst_picoseconds * computer.bursts().scale() && burst.page_faults == 0)
      [[likely]] {
    short_bursts += computer.duration(client_.rank, burst);
    return false;
  }
  long_burst_ = burst;
  return true;
}

// It passes with the compute, but counts as the call's.
Time RankDriver::time_of(const port::LocalWork& work, const ApiFunction* function) const {
  using enum port::LocalWork::Kind;
  const platform::Node& node = cluster_->platform().node;
  const platform::LibraryWork& library = cluster_->platform().work;
  const Time time = work.kind == commit ? library.datatype
                    : work.kind == describe_blocks
                        ? work.bytes * library.block
                        : library.step + work.bytes / (work.kind == copy   ? node.copy_rate
                                                       : work.kind == pack ? node.pack_rate
                                                                           : node.reduce_rate);
  run_->profile.add(function, time);
  run_->profile.add_compute(-time);
  return time;
}

[[gnu::flatten]] inline bool RankDriver::takes_time(port::Command note) {
  if (const auto* const enter = note.as<port::Enter>()) return time_burst(*enter, compute_);
  if (const auto* const held = note.as<port::LongBurst>()) long_burst_ = held->burst;
  return note.is_any_of<port::LongBurst, port::Accessed>();
}

engine::Routine RankDriver::pass_time(port::Command note) {
  if (note.is_any_of<port::Accessed>()) co_return co_await await_stores(note.items<port::Accessed>());
  command_.reset();
  if (has_compute_for_engine()) co_await spend_compute_in_engine();
  spend_compute();
  close_span();
  poller_.stop_spinning();
  co_await run_->computer.work(processor(), bursts_, long_burst_);
  count_compute();
}

void RankDriver::find_stores(port::Commands commands) {
  Time computed{};
  Address call_site = 0;
  for (const port::Command command : commands) {
    if (const auto* const enter = command.as<port::Enter>()) {
      computed += from_picoseconds(enter->host_picoseconds);
      call_site = enter->call_site;
    } else if (const auto* const held = command.as<port::LongBurst>()) {
      computed += from_picoseconds(held->burst.host_picoseconds);
    }
  }
  turn_ = run_->services.stores().ran(client_.rank, call_site, computed);
  has_pending_stores_ = true;
}

engine::Routine RankDriver::await_stores(std::span<const compute::Access> accesses) {
  while (services::WatchedMemory* const memory = run_->services.stores().find_read(client_.rank, turn_, accesses)) {
    Countdown store(processor(), 1);
    memory->waiting.push_back(&store);
    while (store.left > 0) co_await processor().idle();
  }
}

engine::Routine RankDriver::let_stores_pass() {
  spend_compute();
  while (lead() > longest_lead) co_await processor().catch_up();
  has_pending_stores_ = false;
  run_->services.stores().passed(client_.rank);
}

[[gnu::flatten]] void RankDriver::spend_compute() {
  const Time compute = std::exchange(compute_, Time{});
  poller_.computed(compute);
  if (call_ != span_call_ || compute > Time{}) close_span();
  span_call_ = call_;
  if (compute == Time{}) return;
  processor().spend(compute);
  count_compute();
}

engine::Routine RankDriver::spend_compute_in_engine() {
  const Time compute = std::exchange(compute_, Time{});
  poller_.computed(compute);
  close_span();
  span_call_ = call_;
  co_await run_->computer.spend(processor(), client_.rank, compute);
  // A host that has become faster must not turn that clock back.
  processor().sleep(std::max(last_shown_ - processor().clock(), Time{}));
  count_compute();
}

inline void RankDriver::count_compute() {
  run_->profile.add_compute(processor().clock() - span_start_);
  cluster_->observers.tell(&Observer::spent, client_.rank, observe::Call{}, span_start_, processor().clock());
  span_start_ = processor().clock();
}

void RankDriver::close_span() {
  const Time now = processor().clock();
  const Time start = std::exchange(span_start_, now);
  if (now == start) return;
  run_->profile.add(span_call_.function, now - start);
  cluster_->observers.tell(&Observer::spent, client_.rank, span_call_, start, now);
}

// Running ahead of the simulation saves an event, and is safe for what no other rank can see until this one polls.
inline bool RankDriver::must_catch_up(port::Command command) const {
  if (lead() == Time{}) return false;
  return lead() > longest_lead || cluster_->transport.has_progress_threads() ||
         !command.is_any_of<port::Receive, port::Wait, port::Test, port::Probe, port::Synchronize>();
}

inline void RankDriver::announce(port::Command command) {
  if (cluster_->observers.follow_ports()) [[unlikely]]
    cluster_->observers.tell(&observe::PortObserver::commanded, client_.rank, command, time_shown());
}

void RankDriver::take_note(port::Command note) {
  note.visit<port::NoteTypes>([this](const auto& what, auto... items) { handle(what, items...); });
  announce(note);
}

engine::Routine RankDriver::carry_out(port::Command command) {
  try {
    announce(command);
    engine::Routine rest =
        command.visit([this]<typename Command>(const Command& what, auto... items) -> engine::Routine {
          if constexpr (port::Operation<Command>) {
            client_.open(what.request);
            poller_.started_operation();
            has_communicated_ = true;
          }
          if constexpr (std::is_void_v<decltype(handle(what, items...))>) {
            handle(what, items...);
            return {};
          } else {
            return handle(what, items...);
          }
        });
    rest.begin();
    return rest;
  } catch (const RankError& error) {
    fail(1, error.what());
    return {};
  }
}

inline observe::Call RankDriver::tell_entered(const ApiFunction* function, Address call_site) {
  const observe::Call call{function, run_->keeps_call_sites ? call_site : 0};
  if (function != nullptr && !cluster_->observers.empty()) [[unlikely]]
    cluster_->observers.tell(&Observer::entered, client_.rank, observe::Call(call), time_shown());
  return call;
}

inline void RankDriver::enter_call(const ApiFunction* function, Address call_site) {
  client_.function = function;
  poller_.called(call_site);
  if (function != nullptr) latest_function_ = function;
  call_ = tell_entered(function, call_site);
}

void RankDriver::handle(const port::Initialize& /*initialize*/) {
  stage_ = Stage::running;
  run_->stages.started(last_loading_ = processor().clock());
}

void RankDriver::handle(const port::Loading& /*loading*/) {
  if (stage_ == Stage::running && !has_communicated_ && time_shown() - last_loading_ < longest_loading)
    run_->stages.started(last_loading_ = time_shown());
}

void RankDriver::handle(const port::Merged& merged) {
  compute_ += merged.compute;
  if (merged.enters) enter_call(function_with(merged.function), merged.call_site);
}

void RankDriver::handle(const port::Resume& resume) {
  client_.function = function_with(resume.function);
  call_ = {client_.function};
  if (resume.thread != 0 && client_.function != nullptr) run_->has_concurrent_calls = true;
}

void RankDriver::handle(const port::ReadClock& read) {
  compute_ = std::max(compute_, read.shown - processor().clock());
  last_shown_ = read.shown;
  poller_.read_clock();
}

void RankDriver::handle(const port::Wait& wait, std::span<const port::RequestId> requests) {
  client_.await(requests, wait.need);
  poller_.leave_loop();
}

engine::Routine RankDriver::handle(const port::Test& test, std::span<const port::RequestId> requests) {
  client_.await(requests, test.need);
  co_await poller_.poll([this] { return client_.is_satisfied(); });
  client_.answer(port::Tested{client_.is_satisfied()});
  client_.stop_awaiting();
}

engine::Routine RankDriver::handle(const port::Await& await, std::span<const port::RequestId> requests) {
  poller_.leave_loop();
  run_->polls.were_fast_forwarded |= await.stands_for_polls;
  client_.await(requests, port::Need::any);
  client_.wakes_for_any = await.activity >= 0;
  if (await.deadline > cluster_->events.now()) run_->deadlines.add(await.deadline, client_.rank, processor());
  while (!client_.is_satisfied() && cluster_->events.now() < await.deadline &&
         (await.activity < 0 || await.activity == client_.activity()))
    co_await processor().progress();
  client_.wakes_for_any = false;
  client_.stop_awaiting();
  client_.answer(port::Awaited{client_.activity()});
}

engine::Routine RankDriver::handle(const port::Probe& probe) {
  port::Probed answer;
  const auto is_found = [&] { return (answer = run_->services.look(client_, probe)).found; };
  if (probe.mode == port::WaitMode::poll) {
    co_await poller_.poll(is_found);
  } else {
    while (!is_found()) co_await processor().progress();
    poller_.stop_spinning();
  }
  client_.answer(answer);
}

engine::Routine RankDriver::handle(const port::Sleep& sleep) {
  if (sleep.duration > Time::max() - processor().clock()) engine::EventQueue::refuse_time();
  processor().sleep(sleep.duration);
  poller_.stop_spinning();
  return engine_cores_ != nullptr ? sleep_in_engine() : engine::Routine{};
}

engine::Routine RankDriver::sleep_in_engine() {
  engine_cores_->set_awake(client_.rank, false);
  co_await processor().catch_up();
  engine_cores_->set_awake(client_.rank, true);
}

void RankDriver::reach_the_end() {
  if (std::exchange(stage_, Stage::finalizing) == Stage::finalizing) return;
  poller_.leave_loop();
  run_->stages.finished(client_.rank, processor().clock());
  cluster_->observers.tell(&Observer::finished, client_.rank, processor().clock());
  if (--run_->unfinished > 0) return;
  for (int rank = 0; rank < cluster_->size(); ++rank) cluster_->transport.processor(rank).wake();
}

engine::Routine RankDriver::handle(const port::Finalize& /*finalize*/) {
  reach_the_end();
  while (run_->unfinished > 0) co_await processor().progress();
}

void RankDriver::handle(const port::End& end) {
  const int status = end.status & 0xFF;
  if (stage_ == Stage::running) {
    if (status != 0) return fail(status, fmt::format("it exited with status {} without calling MPI_Finalize", status));
    cluster_->notes.try_emplace("finalize", fmt::format("rank {} ended without calling MPI_Finalize", client_.rank));
  }
  if (run_->exit_status == 0 && status != 0) {
    run_->exit_status = status;
    run_->exited_rank = client_.rank;
  }
  close_span();
  reach_the_end();
  stage_ = Stage::ended;
  if (engine_cores_ != nullptr) engine_cores_->set_awake(client_.rank, false);
}

void RankDriver::fail(int status, std::string_view message) {
  close_span();
  stage_ = Stage::failed;
  const std::string where = call_.function != nullptr ? fmt::format(" in {}", call_.function->name) : "";
  cluster_->fail(status, fmt::format("rank {}{}: {}", client_.rank, where, message));
}

Blockage RankDriver::blockage() const {
  if (has_ended()) return {Blockage::Kind::ended};
  if (command_ && !command_->is_any_of<port::Sleep>()) return blockage_of(cluster_->communicators, client_, *command_);
  return {Blockage::Kind::computing, latest_function_ != nullptr ? latest_function_->name : ""};
}

}  // namespace mpiemu::sim
