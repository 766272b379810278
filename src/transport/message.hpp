#pragma once

#include <coroutine>
#include <vector>

#include "base/recycled.hpp"
#include "network/network.hpp"
#include "transport/by_peer.hpp"
#include "transport/posting.hpp"
#include "transport/processor.hpp"

namespace mpiemu::transport {

class Message;
class Transport;
struct PostedReceive;

enum class Side : std::uint8_t { sender, receiver };

// One thing that happened to a message, for observers.
struct LoggedStep {
  enum class Place : std::uint8_t { sender, receiver, to_receiver, to_sender };
  Place place = Place::sender;
  std::string_view what;
  Bytes bytes = 0;  // of a packet
  Time start{};     // when it was asked for
  Time end{};
  Time began{};          // later, if its processor was busy
  network::Alone alone;  // of work, the latency is its length before any reading
};

// Awaited, it keeps one side's processor busy.
class [[nodiscard]] Work final : public Task {
 public:
  Work(Message& message, Side side, bool needs_poll, Time time, const char* what)
      : message_(&message), what_(what), side_(side), needs_poll_(needs_poll) {
    duration = time;
  }

  // Then reads this much from shared memory, at the rate that the node's buses leave it.
  Work reading(Bytes bytes) && {
    reading_ = bytes;
    return *this;
  }
  // Then reads the whole message straight from the sender's buffer.
  Work copying_directly() && {
    is_direct_ = true;
    return *this;
  }
  // Waits in the adapter until the rank's earlier messages that did the same have had the time to leave.
  Work in_turn() && {
    occupies_adapter_ = true;
    return *this;
  }
  // Up to this much of the work can be done while the packet is still arriving.
  Work overlapping(Time time) && {
    head_start = time;
    return *this;
  }

  bool await_ready() const { return false; }
  void await_suspend(std::coroutine_handle<> journey);
  void await_resume() const {}

 private:
  bool hold(Time delay, engine::Event& done) override;
  void finish() override;

  Message* message_;
  const char* what_;
  std::coroutine_handle<> journey_;
  Time asked_{};
  Time transmission_{};
  Bytes reading_ = 0;
  Side side_;
  bool needs_poll_;
  bool is_direct_ = false;
  bool occupies_adapter_ = false;
};

// Awaited, it crosses from one side to the other, without either's processor. Inside a node it is only a notice that
// takes the path's latency; there the data moves when the receiver reads it.
class [[nodiscard]] Packet final : public engine::Event {
 public:
  Packet(Message& message, Side to, bool is_envelope, Bytes bytes, const char* what)
      : message_(&message), what_(what), bytes_(bytes), to_(to), is_envelope_(is_envelope) {}

  // In place of the path's latency for a packet of its size.
  Packet with_latency(Time latency) && {
    latency_ = latency;
    return *this;
  }
  // It takes no time and no link, for a library whose two sides see each other's queues.
  Packet at_once() && {
    is_instant_ = true;
    return *this;
  }
  // The send completes when the packet's last byte has left.
  Packet releasing_sender(bool releases = true) && {
    releases_sender_ = releases;
    return *this;
  }

  bool await_ready() const { return false; }
  void await_suspend(std::coroutine_handle<> journey);
  void await_resume() const;

 private:
  void fire() override;

  Message* message_;
  const char* what_;
  std::coroutine_handle<> journey_;
  Time asked_{};
  std::optional<Time> latency_;
  network::Alone alone_;
  Bytes bytes_;
  Side to_;
  bool is_envelope_;
  bool releases_sender_ = false;
  bool is_instant_ = false;
};

// Awaited, it offers the message to the receiver's posted receives, and goes on once one has taken it.
class [[nodiscard]] Match final : public Task {
 public:
  explicit Match(Message& message) : message_(&message) {}
  bool await_ready() const;
  void await_suspend(std::coroutine_handle<> journey);
  void await_resume() const {}

 private:
  void finish() override;

  Message* message_;
};

struct ArrivalOrder;

// A message as a protocol model sees it. The model awaits its steps in a Journey: it must send the envelope once, then
// poll and match on the receiver's side, and it must release the sender and deliver. Payload is not its concern.
class Message final : public Recycled, public ListHook<PeerOrder>, public ListHook<ArrivalOrder>, engine::Event {
 public:
  Message(const Message&) = delete;
  Message& operator=(const Message&) = delete;

  int source;
  int destination;
  Bytes bytes;
  bool synchronous;
  bool blocking;
  bool internal;    // a step of a collective
  bool contiguous;  // where the sender keeps it
  platform::Distance distance;
  bool exchanging;  // half of an exchange in a blocking collective
  const platform::Path* path;

  bool in_node() const { return distance != platform::Distance::other_node; }
  // Which of the sender's buffers it comes from.
  Address buffer() const { return buffer_.address; }
  // After the match: whether it had to wait for its receive.
  bool was_unexpected() const { return unexpected_; }
  Time copy_time(Bytes size) const;

  // Goes on in the call or the poll that this side is in.
  Work works(Side side, Time time, const char* what) { return {*this, side, false, time, what}; }
  // Waits until this side is inside an MPI call that makes progress, unless a progress thread serves it.
  Work polls(Side side, Time time, const char* what) { return {*this, side, true, time, what}; }
  // The packet that the receiver matches. Envelopes between two ranks arrive in the order of their sends.
  Packet envelope(Bytes size, const char* what) { return {*this, Side::receiver, true, size, what}; }
  Packet packet_to(Side side, Bytes size, const char* what) { return {*this, side, false, size, what}; }
  Match match() { return Match(*this); }

  void release_sender();
  void deliver();

 private:
  friend class Devices;
  friend class Journey;
  friend class Mailbox;
  friend class Match;
  friend class Move;
  friend class Packet;
  friend class Transport;
  friend class Work;

  Message(Transport& transport, const SendPosting& posting);
  ~Message();
  void fire() override { release_sender(); }
  void store_payload();
  // With the GPU that holds the buffer, if any. The receiver's is known from the match.
  platform::Location place(Side side) const;
  Processor*& processor(Side side) { return processors_[static_cast<std::size_t>(side)]; }

  Transport* transport_;
  Buffer buffer_;
  Bytes working_set_;
  Owner* owner_;  // null once the sender is released
  int ticket_;
  int context_;
  int tag_;
  int sender_label_;
  int journeys_ = 0;
  bool is_store_;
  bool arrived_ = false;
  bool unexpected_ = false;
  bool stored_ = false;
  bool asynchronous_progress_ = false;
  bool is_one_sided_ = false;
  bool is_claimed_ = false;
  bool is_cancelled_ = false;
  bool is_direct_ = false;     // adapters reach its GPUs themselves
  bool lands_itself_ = false;  // nothing remains to do for the receiver's GPU when it is delivered
  bool went_to_device_ = false;
  std::array<std::int8_t, 2> devices_{-1, -1};
  int open_pieces_ = 0;
  int ready_pieces_ = 0;               // on the sender's host
  std::byte* kept_payload_ = nullptr;  // a copy, if the sender was released before the match
  PostedReceive* receive_ = nullptr;
  Task* match_ = nullptr;
  std::coroutine_handle<> waiting_;  // for earlier envelopes, and later for a receive
  std::array<Processor*, 2> processors_{};
};

// A coroutine that takes a message through its steps. It starts when called and runs on by itself, so one journey may
// start others that run beside it. The Message among its parameters lives until its last journey ends.
class Journey {
 public:
  class promise_type : public Recycled {
   public:
    template <typename... Parameters>
    explicit promise_type(Parameters&... parameters) {
      (hold(parameters), ...);
    }
    promise_type(const promise_type&) = delete;
    promise_type& operator=(const promise_type&) = delete;
    ~promise_type() {
      if (--message_->journeys_ == 0) delete message_;
    }

    Journey get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { throw; }

   private:
    void hold(Message& message) {
      message_ = &message;
      ++message.journeys_;
    }
    template <typename Other>
    void hold(const Other& /*parameter*/) {}

    Message* message_ = nullptr;
  };
};

}  // namespace mpiemu::transport
