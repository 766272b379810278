#pragma once

#include "services/services.hpp"
#include "sim/computer.hpp"
#include "sim/deadlines.hpp"
#include "sim/deadlock.hpp"
#include "sim/poller.hpp"
#include "sim/profile.hpp"
#include "sim/stages.hpp"

namespace mpiemu::sim {

// What the drivers of a run share.
struct Run {
  services::Cluster& cluster;
  services::Services services{cluster};
  Computer computer;
  bool keeps_call_sites = false;
  Profile profile;
  Stages stages;
  Polls polls;
  Deadlines deadlines{cluster.events};
  bool has_concurrent_calls = false;  // from several threads of a rank
  int unfinished = cluster.size();    // ranks that have neither reached MPI_Finalize nor ended
  int exit_status = 0;
  int exited_rank = 0;  // the first with that status
};

// The simulator's side of one rank. It runs the rank's code, and takes its commands through simulated time on the
// rank's processor.
class RankDriver {
 public:
  RankDriver(Run& run, int rank);

  bool has_ended() const { return stage_ == Stage::ended; }
  // When it ended, or began the command that it is in.
  Time time_reached() const { return span_start_; }
  Blockage blockage() const;

 private:
  enum class Stage : std::uint8_t { unborn, before_init, running, finalizing, ended, failed };

  engine::Routine drive();
  [[gnu::always_inline]] inline port::Commands run_code();
  void hold(port::Commands commands);
  void ask_for_attention(bool is_renewed);
  void find_stores(port::Commands commands);
  bool time_burst(const port::Enter& enter, Time& short_bursts);
  Time time_of(const port::LocalWork& work, const ApiFunction* function) const;
  bool takes_time(port::Command note);
  engine::Routine pass_time(port::Command note);
  engine::Routine await_stores(std::span<const compute::Access> accesses);
  engine::Routine let_stores_pass();
  void count_compute();
  observe::Call tell_entered(const ApiFunction* function, Address call_site);
  void enter_call(const ApiFunction* function, Address call_site);
  void spend_compute();
  bool has_compute_for_engine() const { return engine_cores_ != nullptr && compute_ > Time{}; }
  engine::Routine spend_compute_in_engine();
  engine::Routine sleep_in_engine();
  void close_span();
  Time time_shown() const { return processor().clock() + compute_; }
  Time lead() const { return processor().clock() - cluster_->events.now(); }
  bool must_catch_up(port::Command command) const;
  void announce(port::Command command);
  void take_note(port::Command note);
  engine::Routine carry_out(port::Command command);

  // What no service does.
  void handle(const port::Enter& enter) { enter_call(function_with(enter.function), enter.call_site); }
  void handle(const port::LongBurst& /*burst*/) {}
  void handle(const port::Accessed& /*accessed*/, std::span<const compute::Access> /*accesses*/) {}
  void handle(const port::Measured& measured, std::span<const compute::Phase> phases) {
    run_->computer.bursts().hear(measured.details, phases);
  }
  void handle(const port::Looped& looped) { poller_.looped(looped); }
  void handle(const port::LocalWork& work) { compute_ += time_of(work, call_.function); }
  void handle(const port::Control& control) { run_->stages.control(client_.rank, control.level, time_shown()); }
  void handle(const port::Loading& loading);
  void handle(const port::UsedInput& input, std::span<const char> name) { run_->computer.used(input, name); }
  void handle(const port::Compute& compute) { compute_ += run_->computer.duration_of(client_.rank, compute); }
  void handle(const port::Flops& flops) { compute_ += run_->computer.duration_of(client_.rank, flops); }
  void handle(const port::Folding& /*folding*/) { cluster_->start_folding(); }
  void handle(const port::ReadClock& read);
  void handle(const port::Merged& merged);
  void handle(const port::Leave& /*leave*/) {}
  void handle(const port::Remark& /*remark*/, std::span<const char> text) {
    cluster_->notes.try_emplace({text.begin(), text.end()}, text.begin(), text.end());
  }
  void handle(const port::Resume& resume);
  void handle(const port::Collect& /*collect*/) {}
  void handle(const port::Wait& wait, std::span<const port::RequestId> requests);
  engine::Routine handle(const port::Test& test, std::span<const port::RequestId> requests);
  engine::Routine handle(const port::Await& await, std::span<const port::RequestId> requests);
  engine::Routine handle(const port::Probe& probe);
  engine::Routine handle(const port::Sleep& sleep);
  void handle(const port::AskHost& asked) {
    client_.answer(port::HostFigure{run_->computer.answer(client_.rank, asked)});
  }
  void handle(const port::Synchronize& /*synchronize*/) {}
  void handle(const port::Initialize& initialize);
  engine::Routine handle(const port::Finalize& finalize);
  void handle(const port::Fail& failure, std::span<const char> text) {
    fail(failure.status, {text.data(), text.size()});
  }
  void handle(const port::End& end);
  template <typename Command, typename... Items>
  auto handle(const Command& command, Items... items) {
    return run_->services.handle(client_, command, items...);
  }

  void reach_the_end();
  void fail(int status, std::string_view message);
  transport::Processor& processor() const { return client_.processor; }

  services::Client client_;
  Run* run_;
  services::Cluster* cluster_;
  EngineCores* engine_cores_ = run_->computer.engine_cores();
  Stage stage_ = Stage::unborn;
  std::optional<port::Command> command_;  // the one in hand
  observe::Call call_;                    // that the commands belong to
  const ApiFunction* latest_function_ = nullptr;
  Time compute_{};           // reported, and not yet spent
  observe::Call span_call_;  // which has had the time since `span_start_`
  Time span_start_{};
  compute::Bursts::Rank bursts_;
  Poller poller_;
  bool has_communicated_ = false;
  bool has_pending_stores_ = false;
  Count turn_ = 0;  // as the pending stores number it
  Time last_loading_{};
  Time last_shown_{};                     // by the program's clock
  compute::Burst long_burst_;             // the one in hand
  port::Batch<port::CommandTypes> held_;  // of a batch that comes in parts
  engine::Routine routine_ = drive();
};

}  // namespace mpiemu::sim
