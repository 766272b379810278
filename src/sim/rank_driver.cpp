#include "sim/rank_driver.hpp"

#include "base/error.hpp"

namespace mpiemu::sim {
namespace {

using namespace std::chrono_literals;
using observe::Observer;

// How far a rank's clock may be ahead of the simulation's. Ranks print in the order of their times to within this.
constexpr Time longest_lead = 1us;

bool is_poll(port::Command command) {
  const auto* const probe = command.as<port::Probe>();
  return probe != nullptr ? probe->mode == port::WaitMode::poll : command.is_any_of<port::Test>();
}

}  // namespace

RankDriver::RankDriver(Run& run, int rank)
    : client_(run.cluster, rank), run_(&run), cluster_(&run.cluster), poller_(run.polls, run.cluster, client_) {
  const int node = cluster_->machine.ranks[rank].node;
  const std::string node_name = cluster_->platform().node_name(node);
  client_.replies.add(port::Identity{.rank = rank,
                                     .size = cluster_->size(),
                                     .node = node,
                                     .cores = cluster_->machine.cores_per_rank(rank),
                                     .slowdown = run.compute->slowdown(rank),
                                     .bursts = run.bursts,
                                     .is_traced = cluster_->observers.follow_ports()},
                      std::span(node_name));
  processor().run(routine_.handle());
}

engine::Routine RankDriver::drive() {
  for (;;) {
    for (const port::Command command : run_code()) {
      if (port::is_note(command)) {
        take_note(command);
        continue;
      }
      command_ = command;
      spend_compute();
      while (must_catch_up(command)) co_await (is_poll(command) ? poller_.catch_up() : processor().catch_up());
      co_await carry_out(command);
      if (!client_.is_satisfied()) co_await processor().progress_until_signalled();
      // A rank that has ended goes on polling, so that what it has sent can still be delivered.
      processor().set_polling(stage_ == Stage::ended);
      if (stage_ == Stage::ended || stage_ == Stage::failed) co_return;
      co_await processor().finish_tasks();
    }
    command_.reset();
    while (lead() > longest_lead) co_await processor().catch_up();
  }
}

// No simulated time passes between the parts of a batch, so the rank cannot tell where it was cut.
port::Commands RankDriver::run_code() {
  held_.clear();
  for (;;) {
    if (held_.size() == 0) client_.replies.emplace<port::Clock>(processor().clock() + compute_);
    cluster_->host.start(client_.rank, client_.replies.records());
    const port::Commands commands = cluster_->host.join(client_.rank);
    client_.replies.clear();
    if (!commands.is_partial() && held_.size() == 0) [[likely]]
      return commands;
    hold(commands);
    if (!commands.is_partial()) return held_.records();
  }
}

// Keeps commands for later. Of the local calls between them only the time is kept, so they take no memory.
[[gnu::noinline]] void RankDriver::hold(port::Commands commands) {
  port::Merged merged;
  const auto keep_merged = [&] {
    if (merged.enters || merged.compute > Time{}) held_.add(std::exchange(merged, {}));
  };
  for (const port::Command command : commands) {
    if (held_.size() == 0 && port::is_note(command)) {
      take_note(command);
    } else if (const auto* const enter = command.as<port::Enter>()) {
      if (merged.enters) tell_entered(function_with(merged.function), merged.call_site);
      merged = {merged.compute + time_before(function_with(enter->function), enter->before), true, enter->function,
                enter->before.call_site};
    } else if (const auto* const compute = command.as<port::Compute>()) {
      merged.compute += time_of(compute->burst);
    } else if (!merged.enters || !command.is_any_of<port::Leave>()) {
      keep_merged();
      command.visit([this](const auto& what, auto... items) { held_.add(what, items...); });
    }
  }
  keep_merged();
}

[[gnu::flatten]] void RankDriver::spend_compute() {
  const Time compute = std::exchange(compute_, Time{});
  poller_.computed(compute);
  if (call_ != span_call_ || compute > Time{}) close_span();
  span_call_ = call_;
  if (compute == Time{}) return;
  processor().spend(compute);
  run_->profile.add_compute(compute);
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
    cluster_->observers.tell(&observe::PortObserver::commanded, client_.rank, command, processor().clock() + compute_);
}

void RankDriver::take_note(port::Command note) {
  note.visit<port::NoteTypes>([this](const auto& what) { handle(what); });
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

inline Time RankDriver::time_of(const compute::Burst& burst) const {
  return burst.host_picoseconds > 0 ? run_->compute->duration(client_.rank, burst) : Time{};
}

// Counts the call too.
inline Time RankDriver::time_before(const ApiFunction* function, compute::Burst burst) {
  if (function != nullptr) run_->profile.add_call(*function);
  if (run_->bursts == port::BurstSource::saved) {
    burst.host_picoseconds = run_->saved->take(client_.rank, function);
  } else if (run_->saved) {
    run_->saved->add(client_.rank, function, burst.host_picoseconds);
  }
  return time_of(burst);
}

inline observe::Call RankDriver::tell_entered(const ApiFunction* function, Address call_site) {
  const observe::Call call{function, run_->keeps_call_sites ? call_site : 0};
  if (function != nullptr && !cluster_->observers.empty()) [[unlikely]]
    cluster_->observers.tell(&Observer::entered, client_.rank, observe::Call(call), processor().clock() + compute_);
  return call;
}

inline void RankDriver::enter_call(const ApiFunction* function, Address call_site) {
  client_.function = function;
  if (function != nullptr) latest_function_ = function;
  call_ = tell_entered(function, call_site);
}

[[gnu::flatten]] void RankDriver::handle(const port::Enter& enter) {
  const ApiFunction* const function = function_with(enter.function);
  compute_ += time_before(function, enter.before);
  enter_call(function, enter.before.call_site);
}

void RankDriver::handle(const port::Merged& merged) {
  compute_ += merged.compute;
  if (merged.enters) enter_call(function_with(merged.function), merged.call_site);
}

void RankDriver::handle(const port::ReadClock& read) {
  compute_ = std::max(compute_, read.shown - processor().clock());
  poller_.read_clock();
}

void RankDriver::handle(const port::Wait& wait, std::span<const port::RequestId> requests) {
  client_.await(requests, wait.need);
  poller_.stop_spinning();
}

engine::Routine RankDriver::handle(const port::Test& test, std::span<const port::RequestId> requests) {
  client_.await(requests, test.need);
  co_await poller_.poll([this] { return client_.is_satisfied(); });
  client_.answer(port::Tested{client_.is_satisfied()});
  client_.stop_awaiting();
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

void RankDriver::handle(const port::Sleep& sleep) {
  processor().spend(sleep.duration);
  poller_.stop_spinning();
}

void RankDriver::reach_the_end() {
  if (std::exchange(stage_, Stage::finalizing) == Stage::finalizing) return;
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
  if (run_->exit_status == 0) run_->exit_status = status;
  close_span();
  reach_the_end();
  stage_ = Stage::ended;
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
