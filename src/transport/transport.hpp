#pragma once

#include "transport/caches.hpp"
#include "transport/devices.hpp"
#include "transport/mailbox.hpp"
#include "transport/observer.hpp"

namespace mpiemu::transport {

struct ProtocolUse {
  std::string name;  // such as "pamid eager"
  Count messages = 0;
  Bytes bytes = 0;
};

// Moves messages between the ranks of one job: it hands each to its path's protocol model, keeps their order, and
// matches them with receives. Posting is done by the posting rank's processor, from its program or one of its tasks.
class Transport {
 public:
  // All that is passed in outlives the transport. Throws Error for a malformed protocol setting.
  Transport(engine::EventQueue& events, network::Network& network, const platform::Machine& machine,
            const Environment& environment, RankMemory& memory);

  const platform::Platform& platform() const { return machine_->platform; }
  Processor& processor(int rank) { return endpoints_[rank].processor; }
  bool has_progress_threads() const { return !progress_threads_.empty(); }
  // The rank's progress thread if it has one, and otherwise its processor.
  Processor& progress_processor(int rank) { return has_progress_threads() ? progress_threads_[rank] : processor(rank); }

  platform::Distance distance(int from, int to) const {
    if (uses_loopback_) [[unlikely]]
      return platform::Distance::other_node;
    return from == to ? platform::Distance::self : platform::distance_between(location(from), location(to));
  }

  // What handles a rank's one-sided messages, whatever the rank is doing.
  Processor& adapter(int rank);

  // `counted` says whether it is the program's traffic, which protocols_used() reports.
  Choice send(const SendPosting& posting, bool counted = true);
  // Moves the payload in no time and without either processor. It needs a context of its own.
  void send_instantly(const SendPosting& posting);

  void receive(const Posting& posting);
  // Completes the receive as cancelled, unless it has been matched.
  void cancel(const Envelope& envelope, Owner& owner, int ticket);

  // The same for a send that has not completed, which is known by what latest_message() was just after it.
  void cancel(Message& message);
  Message* latest_message() const { return latest_; }

  struct Probed {
    Receipt receipt;
    Message* message;
  };
  std::optional<Probed> probe(const Envelope& envelope);
  // Hides a probed message from all receives but the one that names it.
  void claim(Message& message) {
    mailbox(message.destination).remove(message);
    message.is_claimed_ = true;
  }
  void receive_claimed(const Posting& posting, Message& message);

  // The library has written to a buffer of this rank, so no other has it in its cache.
  void wrote(int rank, const Buffer& buffer) { caches_.wrote(rank, buffer); }

  Caches& caches() { return caches_; }
  // Keeps a rank's processor busy for the duration, or until its memory has carried the traffic if that takes longer.
  void work_in_memory(Processor& worker, int rank, Time duration, Bytes traffic);

  // Null on a platform without GPUs.
  Devices* devices() { return devices_.get(); }

  void set_observer(Observer* observer) { observer_ = observer; }
  std::vector<ProtocolUse> protocols_used() const;
  const SettingsReport& settings() const { return settings_; }
  SettingsReport& settings() { return settings_; }

 private:
  friend class Match;
  friend class MemoryWork;
  friend class Message;
  friend class Move;
  friend class Packet;
  friend class Work;

  struct Endpoint {
    Processor processor;
    platform::Location location;
    ByPeer<Message, &Message::destination> in_flight;  // whose envelopes have yet to arrive in order
    Mailbox mailbox;
    int last_local_sender = -1;
  };
  struct Tally {
    const char* choice;
    Count messages;
    Bytes bytes;
  };
  struct Carrier {
    std::unique_ptr<Protocol> protocol;
    bool has_progress_thread;
    std::vector<Tally> tallies;
  };

  const platform::Location& location(int rank) const { return endpoints_[rank].location; }
  const platform::Path& path(platform::Distance distance, int from, int to) const {
    if (distance == platform::Distance::same_socket) {
      if (const auto* near = near_path_between(platform(), location(from), location(to))) return near->path;
    }
    return platform().path(distance);
  }
  Carrier& carrier_of(const Message& message) {
    for (const auto& [path, carrier] : near_carriers_) {
      if (path == message.path) return *carrier;
    }
    return *carrier_at_[static_cast<std::size_t>(message.distance)];
  }
  Carrier& set_up(const platform::Path& path, const Environment& environment);
  Mailbox& mailbox(int rank) { return endpoints_[rank].mailbox; }
  Processor& poster(const Posting& posting, int rank) {
    return posting.background ? progress_processor(rank) : processor(rank);
  }
  // Returns an event that stands for `done`, which then also waits for the rank's traffic with its memory.
  engine::Event& beside_traffic(int rank, Bytes traffic, engine::Event& done);
  // A rank's queue has one tail, which a new sender fetches from the cache of the last.
  Time change_of_sender(int from, int to, const platform::Path& its_path) {
    const int last = std::exchange(endpoints_[to].last_local_sender, from);
    if (last == from || its_path.sender_change == Time{}) return Time{};
    return last < 0 ? its_path.sender_change : path(distance(last, from), last, from).sender_change;
  }
  void pay_for_search(Processor& searcher, Mailbox& box) const {
    if (const Count passed = box.take_passed(); passed > 0) [[unlikely]]
      searcher.spend(passed * platform().work.queue_entry);
  }
  void envelope_arrived(Message& message);
  void matched(Message& message) {
    if (devices_) [[unlikely]]
      devices_->matched(message, message.receive_->buffer);
  }

  engine::EventQueue* events_;
  network::Network* network_;
  const platform::Machine* machine_;
  RankMemory* memory_;
  bool uses_loopback_ = platform().uses_loopback();  // so that every message goes over the network
  Observer* observer_ = nullptr;
  Message* latest_ = nullptr;
  std::vector<Endpoint> endpoints_;
  std::vector<Processor> progress_threads_;
  std::map<int, Processor> adapters_;
  Caches caches_;
  std::unique_ptr<Devices> devices_;
  std::map<std::string, Carrier> carriers_;
  std::array<Carrier*, platform::distance_names.size()> carrier_at_{};
  std::vector<std::pair<const platform::Path*, Carrier*>> near_carriers_;
  SettingsReport settings_;
};

}  // namespace mpiemu::transport
