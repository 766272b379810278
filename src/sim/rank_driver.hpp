#pragma once

#include "compute/model.hpp"
#include "compute/saved_bursts.hpp"
#include "services/services.hpp"
#include "sim/deadlock.hpp"
#include "sim/poller.hpp"
#include "sim/profile.hpp"

namespace mpiemu::sim {

// What the drivers of a run share.
struct Run {
  services::Cluster& cluster;
  services::Services services{cluster};
  std::unique_ptr<compute::Model> compute;
  port::BurstSource bursts = port::BurstSource::none;
  std::optional<compute::SavedBursts> saved;  // read if they are the source, and otherwise written
  bool keeps_call_sites = false;
  Profile profile;
  Polls polls;
  int unfinished = cluster.size();  // ranks that have neither reached MPI_Finalize nor ended
  int exit_status = 0;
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
  enum class Stage : std::uint8_t { before_init, running, finalizing, ended, failed };

  engine::Routine drive();
  [[gnu::always_inline]] inline port::Commands run_code();
  void hold(port::Commands commands);
  Time time_before(const ApiFunction* function, compute::Burst burst);
  Time time_of(const compute::Burst& burst) const;
  observe::Call tell_entered(const ApiFunction* function, Address call_site);
  void enter_call(const ApiFunction* function, Address call_site);
  void spend_compute();
  void close_span();
  Time lead() const { return processor().clock() - cluster_->events.now(); }
  bool must_catch_up(port::Command command) const;
  void announce(port::Command command);
  void take_note(port::Command note);
  engine::Routine carry_out(port::Command command);

  // What no service does.
  void handle(const port::Enter& enter);
  void handle(const port::Compute& compute) { compute_ += time_of(compute.burst); }
  void handle(const port::ReadClock& read);
  void handle(const port::Merged& merged);
  void handle(const port::Leave& /*leave*/) {}
  void handle(const port::Collect& /*collect*/) {}
  void handle(const port::Wait& wait, std::span<const port::RequestId> requests);
  engine::Routine handle(const port::Test& test, std::span<const port::RequestId> requests);
  engine::Routine handle(const port::Probe& probe);
  void handle(const port::Sleep& sleep);
  void handle(const port::Synchronize& /*synchronize*/) {}
  void handle(const port::Initialize& /*initialize*/) { stage_ = Stage::running; }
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
  Stage stage_ = Stage::before_init;
  std::optional<port::Command> command_;  // the one in hand
  observe::Call call_;                    // that the commands belong to
  const ApiFunction* latest_function_ = nullptr;
  Time compute_{};           // reported, and not yet spent
  observe::Call span_call_;  // which has had the time since `span_start_`
  Time span_start_{};
  Poller poller_;
  port::Batch<port::CommandTypes> held_;  // of a batch that comes in parts
  engine::Routine routine_ = drive();
};

}  // namespace mpiemu::sim
