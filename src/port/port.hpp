#pragma once

#include <algorithm>
#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "compute/page_faults.hpp"
#include "port/scheduler.hpp"

namespace mpiemu::compute {
class Meter;
}

namespace mpiemu::port {

struct Communicator {
  CommunicatorId id = world_communicator;
  Group group;
  int rank = 0;
};

// A few readings of the clock are free, so that timing a call does not change its time. A loop that does nothing but
// read the clock pays what the real call costs, or it would never reach the time that it waits for.
inline constexpr int free_clock_reads = 64;
inline constexpr Time clock_read_cost = std::chrono::nanoseconds{25};

// The way from the ports of one process to the simulator. Their host provides it.
class Link {
 public:
  // Returns when the rank is to go on. The replies are valid until it next calls.
  virtual Replies hand_over(Commands commands) = 0;
  // For a rank's last commands. Only a process returns from it, to exit.
  virtual void hand_over_last(Commands commands) = 0;
  // Ends the job for a rank that may not hand over, since the simulator is calling its reduction.
  [[noreturn]] virtual void refuse(const std::string& message) = 0;

  // The communicators whose members had to be listed, so that the ranks of a process share each list.
  std::map<CommunicatorId, Group> listed_groups;
  std::set<std::pair<UsedInput::Kind, std::string>> listed_inputs;

 protected:
  ~Link() = default;
};

// A rank's side of the boundary. It writes commands, and hands them over when it needs an answer. One thread at a time
// may use it, which its scheduler sees to.
class Port {
 public:
  // Whatever the MPI library and the CUDA runtime keep for this rank.
  void* library_state = nullptr;
  void* device_state = nullptr;
  compute::HeapModel heap;

  // The rank's code starts now, with the simulator's first replies.
  Port(Link& link, Replies first);

  const Identity& identity() const { return identity_; }
  const std::string& node_name() const { return node_name_; }

  // Every MPI call lies between these, and the time outside them is the program's compute time. They nest.
  void enter(FunctionId function, const void* caller) {
    scheduler_ == nullptr ? end_burst(function, caller) : scheduler_->enter(function, caller);
  }
  void leave() { scheduler_ == nullptr ? begin_burst() : scheduler_->leave(); }
  // For the program's code inside a call, other than a reduction.
  template <typename Code>
  auto call_back(Code code) {
    if (scheduler_ != nullptr) scheduler_->lend_library();
    const auto reclaim = [](Port* port) {
      if (port->scheduler_ != nullptr) port->scheduler_->reclaim_library();
    };
    const std::unique_ptr<Port, decltype(reclaim)> guard(this);
    return code();
  }
  // The outermost call in progress, or else the last one; null before the first.
  const ApiFunction* latest_function() const { return function_with(function_); }
  bool inside_function() const { return depth_ > 0; }

  template <typename Command, typename Item = std::byte>
  Command& post(const Command& command, std::span<const Item> items = {}) {
    if (is_waiting_) [[unlikely]]
      refuse_command();
    has_commands_ = true;
    idle_clock_reads_ = 0;
    return batch_.add(command, items);
  }

  template <typename Command, typename Item = std::byte>
  [[gnu::always_inline]] typename Command::Answer ask(const Command& command, std::span<const Item> items = {}) {
    post(command, items);
    return *hand_over(Reply::type_of<typename Command::Answer>).template as<typename Command::Answer>();
  }

  template <Operation Command, typename Item = std::byte>
  RequestId start(const Command& operation, std::span<const Item> items = {}) {
    const RequestId request = new_request();
    return post(operation, items).request = request;
  }
  RequestId start(const CollectiveCall& call) { return start<CollectiveCall>(call); }
  RequestId send(const Send& send) { return start(send); }
  RequestId receive(const Receive& receive) { return start(receive); }

  // Returns whether the requests have completed. With none at all, a poll just progresses and returns false.
  bool wait(std::span<const RequestId> requests, Need need, WaitMode mode) {
    const auto complete = std::ranges::count_if(requests, [&](RequestId request) { return is_complete(request); });
    if (requests.empty() ? mode == WaitMode::block : complete >= (need == Need::any ? 1 : std::ssize(requests)))
      return true;
    if (mode == WaitMode::poll) return polled(ask(Test{need}, requests).is_satisfied);
    needs_scheduler() ? scheduler_->await(requests, need) : static_cast<void>(ask(Wait{need}, requests));
    return true;
  }
  Probed probe(const Probe& probe);
  // For what another thread may bring about. It returns false if there is none, and else once anything has happened.
  bool await_news();
  void tell_news() {
    if (scheduler_ != nullptr) scheduler_->tell_news();
  }
  // Whether the request was complete when this rank last waited. Costs nothing and makes no progress.
  bool is_complete(RequestId request) const { return requests_[request].is_complete; }
  // Ends a complete request; its id may then be used again.
  Status collect(RequestId request) {
    if (identity_.is_traced) [[unlikely]]
      batch_.add(Collect{request, requests_[request].status});
    free_requests_.push_back(request);
    return requests_[request].status;
  }

  // Asks for a communicator.
  template <typename Command>
  std::optional<Communicator> make(const Command& command) {
    return communicator_of(agree(command));
  }
  template <typename Command>
  Made agree(const Command& command) {
    if (!needs_scheduler()) return ask(command);
    const RequestId request = start(Detach{});
    post(command);
    scheduler_->await({&request, 1}, Need::all);
    free_requests_.push_back(request);
    return ask(Fetch{request});
  }
  void free(CommunicatorId communicator);

  // Local calls.
  void spend(LocalWork work);
  void note(const Folding& folding) { batch_.add(folding); }
  void control(int level) { batch_.add(Control{level}); }
  void remark(std::string_view text) {
    if (!text.empty()) batch_.add(Remark{}, std::span(text));
  }
  // For a host that has let another process have the core.
  void note_switch();
  // For the host, while the rank waits. Returns the picoseconds of a user's function, if compute is measured.
  double apply(const Reduction& reduction, const void* in, void* inout, Bytes bytes);

  // These are for the program's own code. The first waits for its compute, before it does what other ranks can see.
  void publish();
  void mark_loading();
  void note_new_thread();
  void used_input(UsedInput::Kind kind, std::string_view name);

  // These may be called outside MPI too.
  Time now(const void* caller = nullptr);
  void sleep(Time duration);
  // Computes for as long as this takes on the host.
  void work(Time duration, bool is_start = false);
  // The same for Compute of any length, and for Flops.
  template <typename Note>
  void work_through(const Note& note) {
    batch_.add(note);
    knows_time_ = false;
  }
  // Ends the whole job with this status, after "rank R in MPI_X: " and the message.
  [[noreturn]] void fail(int status, std::string_view message);
  // The rank's code has ended. Only a process returns from it.
  void end(int status);

  // Whether the meter times this thread's code.
  bool is_for_this_thread() const { return thread_ == __builtin_thread_pointer(); }

  // These are for the scheduler, which from now on gets every call.
  void share(Scheduler& scheduler) { scheduler_ = &scheduler; }
  // Calls that lie between the meter's bursts.
  void end_burst(FunctionId function, const void* caller);
  void begin_burst();
  // And others. One of no function leaves no note.
  void open_call(FunctionId function, const void* caller);
  void close_call(bool is_noted);
  void note_call(FunctionId function, const void* caller);
  // While several threads call MPI, the meter rests. The thread that it was timing has to drop its last burst.
  void rest_meter();
  void drop_burst();
  void wake_meter();
  // The rank's time without asking: it may lack what the last commands have cost.
  Time estimate() const { return now_ + from_picoseconds(knows_time_ ? 0 : computed_ * identity_.slowdown); }
  void note(const Resume& resume) { batch_.add(resume); }
  // Computes for so long in simulated time.
  void pass(Time duration) {
    batch_.add(Merged{.compute = duration});
    now_ += duration;
  }
  bool is_handing_over() const { return is_waiting_; }
  bool knows_time() const { return knows_time_ && !has_commands_; }

 private:
  struct Request {
    Status status;
    bool is_complete = false;
  };

  // After a switch of stacks every return is mispredicted, so this and ask() are no calls of their own.
  [[gnu::always_inline]] Reply hand_over(std::size_t answer_type, bool is_partial = false) {
    if (attends_ && !is_partial) [[unlikely]]
      attend({});
    is_waiting_ = true;
    ++depth_;
    const Replies replies = link_->hand_over({batch_.records().bytes(), is_partial});
    --depth_;
    is_waiting_ = false;
    batch_.clear();
    Reply answer;
    for (const Reply reply : replies) {
      if (reply.type() == answer_type) answer = reply;
      if (const auto* const completed = reply.as<Completed>()) {
        requests_[completed->request] = {completed->status, true};
      } else if (const auto* const clock = reply.as<Clock>()) {
        now_ = clock->now;
        has_commands_ = false;
        knows_time_ = true;
        computed_ = 0;
      } else if (const auto* const asked = reply.as<Attend>()) [[unlikely]] {
        attend(*asked);
      }
    }
    return answer;
  }

  bool needs_scheduler() const { return scheduler_ != nullptr && !is_waiting_ && scheduler_->is_needed(); }
  bool polled(bool has_found) {
    if (scheduler_ != nullptr) [[unlikely]]
      scheduler_->polled(has_found);
    return has_found;
  }
  bool is_in_reduction() const { return (scheduler_ == nullptr || scheduler_->has_library()) && is_waiting_; }
  void attend(const Attend& asked);
  double read_meter();
  void add_to_clock(double host_picoseconds);
  RequestId new_request() {
    if (free_requests_.empty()) {
      free_requests_.push_back(static_cast<RequestId>(requests_.size()));
      requests_.emplace_back();
    }
    const RequestId request = free_requests_.back();
    free_requests_.pop_back();
    requests_[request].is_complete = false;
    return request;
  }
  std::optional<Communicator> communicator_of(const Made& made);
  [[noreturn]] void refuse_command();

  Link* link_;
  Scheduler* scheduler_ = nullptr;
  compute::Meter* meter_ = nullptr;  // if compute is measured, or the simulator attends
  FunctionId function_ = FunctionId::none;
  int depth_ = 0;
  int idle_clock_reads_ = 0;   // since the last command
  bool is_waiting_ = false;    // so any call comes from a reduction of the rank's own
  bool has_commands_ = false;  // whose outcome the rank has yet to hear
  bool knows_time_ = true;     // apart from those
  bool attends_ = false;
  bool is_meter_at_rest_ = false;
  bool asks_for_loop_state_ = false;
  bool lists_accesses_ = false;
  double computed_ = 0;  // the host's picoseconds since the rank last heard the time
  Time now_{};
  std::atomic<const void*> thread_ = __builtin_thread_pointer();
  Batch<CommandTypes> batch_;
  std::vector<Request> requests_;
  std::vector<RequestId> free_requests_;
  Identity identity_;
  std::string node_name_;
};

// Where the program made the next call, if that comes by way of another binary interface.
[[gnu::tls_model("initial-exec")]] extern thread_local constinit const void* translated_caller;

// The port of the rank whose code is running. A process that has none yet joins its job. The ranks' host defines it.
Port& current_port();

}  // namespace mpiemu::port
