#include "transport/transport.hpp"

#include <fmt/core.h>

#include <utility>

namespace mpiemu::transport {
namespace {

Journey travel_instantly(Message& message) {
  message.release_sender();
  co_await message.match();
  message.deliver();
}

Journey store(Message& m) {
  m.release_sender();
  co_await m.envelope(m.bytes, "store");
  co_await m.polls(Side::receiver, Time{}, "load").reading(m.in_node() ? m.bytes : 0);
  co_await m.match();
  m.deliver();
}

// Every other rank may run before a payload is copied, which is time enough to fetch its ends into the cache.
void prefetch(Address address, Bytes size) {
  __builtin_prefetch(reinterpret_cast<const void*>(address));
  __builtin_prefetch(reinterpret_cast<const void*>(address + size - 1));
}

PostedReceive* make_receive(const Posting& posting) {
  const Envelope& envelope = posting.envelope;
  return new PostedReceive{{},
                           {},
                           envelope.source,
                           envelope.context,
                           envelope.tag,
                           posting.ticket,
                           posting.buffer,
                           posting.owner,
                           posting.packed,
                           posting.working_set};
}

}  // namespace

Transport::Transport(engine::EventQueue& events, network::Network& network, const platform::Machine& machine,
                     const Environment& environment, RankMemory& memory)
    : events_(&events), network_(&network), machine_(&machine), memory_(&memory), caches_(machine) {
  const int ranks = static_cast<int>(machine.ranks.size());
  endpoints_.reserve(ranks);
  for (const platform::Location& place : machine.ranks) endpoints_.push_back({Processor(events), place});

  for (std::size_t at = 0; at < carrier_at_.size(); ++at) carrier_at_[at] = &set_up(platform().paths[at], environment);
  for (const platform::NearPath& near : platform().near_paths)
    near_carriers_.emplace_back(&near.path, &set_up(near.path, environment));
  if (platform().gpus) devices_ = std::make_unique<Devices>(*platform().gpus);
  for (Processor& thread : progress_threads_) thread.set_polling(true);
}

Transport::Carrier& Transport::set_up(const platform::Path& path, const Environment& environment) {
  const int ranks = static_cast<int>(endpoints_.size());
  if (path.cold_bandwidth) caches_.turn_on();
  Carrier& carrier = carriers_[path.protocol];
  if (carrier.protocol) return carrier;
  const platform::Protocol& block = platform().protocols.at(path.protocol);
  const ProtocolModel& model = find_protocol_model(block.model);
  Settings settings(block, model.parameters, environment, ranks, settings_);
  carrier.protocol = model.make(settings);
  carrier.has_progress_thread = carrier.protocol->has_progress_thread();
  if (carrier.has_progress_thread) progress_threads_.resize(ranks, Processor(*events_));
  return carrier;
}

Processor& Transport::adapter(int rank) {
  Processor& found = adapters_.try_emplace(rank, *events_).first->second;
  found.set_polling(true);
  return found;
}

Choice Transport::send(const SendPosting& posting, bool counted) {
  prefetch(posting.buffer.address + posting.buffer.size, posting.buffer.size);  // what follows is often sent next
  Message& message = *(latest_ = new Message(*this, posting));
  Carrier& carrier = carrier_of(message);
  Processor& sender = posting.by_adapter[0] ? adapter(message.source) : poster(posting, message.source);
  message.is_one_sided_ = posting.by_adapter[1];
  message.processor(Side::sender) = &sender;
  message.asynchronous_progress_ = carrier.has_progress_thread;
  if (posting.packed) sender.spend(message.bytes / platform().node.pack_rate);
  endpoints_[message.source].in_flight.push_back(message);

  if (posting.is_store) store(message);
  const Choice choice = posting.is_store ? Choice{"store", "the algorithm works in shared memory"}
                        : devices_       ? devices_->carry(message, *carrier.protocol)
                                         : carrier.protocol->carry(message);
  if (counted) {
    if (observer_ != nullptr) [[unlikely]]
      observer_->carried(message, choice);
    auto tally = std::ranges::find(carrier.tallies, choice.name, &Tally::choice);
    if (tally == carrier.tallies.end()) tally = carrier.tallies.insert(tally, {choice.name, 0, 0});
    ++tally->messages;
    tally->bytes += posting.buffer.size;
  }
  return choice;
}

void Transport::send_instantly(const SendPosting& posting) { travel_instantly(*new Message(*this, posting)); }

void Transport::envelope_arrived(Message& message) {
  message.arrived_ = true;
  auto& in_flight = endpoints_[message.source].in_flight;
  const int destination = message.destination;
  for (Message* next = in_flight.front(destination); next != nullptr && next->arrived_;
       next = in_flight.front(destination)) {
    in_flight.erase(*next);
    next->waiting_.resume();
  }
}

[[gnu::flatten]] void Transport::receive(const Posting& posting) {
  Mailbox& box = mailbox(posting.envelope.destination);
  Message* const message = box.find(posting.envelope);
  pay_for_search(poster(posting, posting.envelope.destination), box);
  if (message != nullptr) {
    box.remove(*message);
    receive_claimed(posting, *message);
  } else {
    prefetch(posting.buffer.address, posting.buffer.size);
    box.post(*make_receive(posting));
  }
}

void Transport::receive_claimed(const Posting& posting, Message& message) {
  message.receive_ = make_receive(posting);
  matched(message);
  Processor& receiver = poster(posting, message.destination);
  message.processor(Side::receiver) = &receiver;
  // A receive may be posted while its processor's clock is ahead, and the match must not come before it.
  if (receiver.clock() > events_->now()) return receiver.do_next(*message.match_);
  message.waiting_.resume();
}

void Transport::cancel(const Envelope& envelope, Owner& owner, int ticket) {
  const std::unique_ptr<PostedReceive> receive(mailbox(envelope.destination).withdraw(envelope, owner, ticket));
  if (receive) owner.completed(ticket, {.cancelled = true});
}

void Transport::cancel(Message& message) {
  if (message.receive_ != nullptr || message.stored_ || message.is_claimed_) return;
  message.is_cancelled_ = true;
  message.owner_->completed(message.ticket_, {.cancelled = true});
  if (message.match_ == nullptr) return;
  mailbox(message.destination).remove(message);
  message.waiting_.destroy();
}

std::optional<Transport::Probed> Transport::probe(const Envelope& envelope) {
  Message* message = mailbox(envelope.destination).find(envelope);
  pay_for_search(processor(envelope.destination), mailbox(envelope.destination));
  if (message == nullptr) return std::nullopt;
  return Probed{{message->sender_label_, message->tag_, message->bytes}, message};
}

std::vector<ProtocolUse> Transport::protocols_used() const {
  std::vector<ProtocolUse> uses;
  for (const auto& entry : carriers_) {
    for (const Tally& tally : entry.second.tallies) {
      const std::string name = fmt::format("{} {}", entry.first, tally.choice);
      auto use = std::ranges::find(uses, name, &ProtocolUse::name);
      if (use == uses.end()) use = uses.insert(use, {name});
      use->messages += tally.messages;
      use->bytes += tally.bytes;
    }
  }
  std::ranges::stable_sort(uses, std::greater{}, &ProtocolUse::messages);
  return uses;
}

}  // namespace mpiemu::transport
