#include "transport/message.hpp"

#include <cstring>
#include <utility>

#include "transport/transport.hpp"

namespace mpiemu::transport {
namespace {

// A short copy would otherwise miss the cache line after line, since other ranks have had it meanwhile.
void prefetch_start(const void* buffer, Bytes size) {
  constexpr Bytes line = 64;
  constexpr Bytes most = 2048;
  for (Bytes at = line; at < std::min(size, most); at += line)
    __builtin_prefetch(static_cast<const std::byte*>(buffer) + at);
}

}  // namespace

Message::Message(Transport& transport, const SendPosting& posting)
    : source(posting.envelope.source),
      destination(posting.envelope.destination),
      bytes(posting.buffer.size),
      synchronous(posting.synchronous),
      blocking(posting.blocking),
      internal(posting.internal),
      contiguous(!posting.packed),
      distance(transport.distance(source, destination)),
      exchanging(posting.exchanging),
      path(&transport.path(distance, source, destination)),
      transport_(&transport),
      buffer_(posting.buffer),
      working_set_(posting.working_set),
      owner_(posting.owner),
      ticket_(posting.ticket),
      context_(posting.envelope.context),
      tag_(posting.envelope.tag),
      sender_label_(posting.sender_label),
      is_store_(posting.is_store) {
  if (transport.observer_ != nullptr) [[unlikely]]
    transport.observer_->posted(*this, transport.events_->now());
}

Message::~Message() {
  if (transport_->observer_ != nullptr) [[unlikely]]
    transport_->observer_->gone(*this);
  if (kept_payload_ != nullptr) Recycled::operator delete(kept_payload_, bytes);
}

Time Message::copy_time(Bytes size) const { return size / transport_->platform().node.copy_rate; }

platform::Location Message::place(Side side) const {
  platform::Location at = transport_->location(side == Side::sender ? source : destination);
  at.device = devices_[static_cast<std::size_t>(side)];  // NOLINT(bugprone-signed-char-misuse): it is a number
  return at;
}

// The program may not look at a receive's buffer before it completes, so the payload can go there as soon as it is
// known.
void Message::store_payload() {
  if (std::exchange(stored_, true)) return;
  RankMemory& memory = *transport_->memory_;
  const std::byte* payload = owner_ != nullptr ? memory.read(source, buffer_) : kept_payload_;
  if (payload != nullptr) {
    prefetch_start(payload, bytes);
    prefetch_start(reinterpret_cast<const void*>(receive_->buffer.address), bytes);
  }
  memory.store(destination, receive_->buffer, payload, std::min(bytes, receive_->buffer.size));
}

void Message::release_sender() {
  if (is_cancelled_) return;
  if (receive_ != nullptr) {
    store_payload();
  } else if (const std::byte* payload = stored_ ? nullptr : transport_->memory_->read(source, buffer_)) {
    kept_payload_ = static_cast<std::byte*>(Recycled::operator new(bytes));
    prefetch_start(kept_payload_, bytes);
    std::memcpy(kept_payload_, payload, bytes);
  }
  if (transport_->observer_ != nullptr) [[unlikely]]
    transport_->observer_->completed(*this, Side::sender, transport_->events_->now());
  std::exchange(owner_, nullptr)->completed(ticket_, {.bytes = bytes});
}

void Message::deliver() {
  if (devices_[1] >= 0 && !lands_itself_) [[unlikely]]
    return static_cast<void>(transport_->devices_->land(*this));
  store_payload();
  const std::unique_ptr<PostedReceive> receive(std::exchange(receive_, nullptr));
  const Bytes fitting = std::min(bytes, receive->buffer.size);
  transport_->wrote(destination, {receive->buffer.space, receive->buffer.address, fitting});
  if (receive->packed) transport_->processor(destination).spend(fitting / transport_->platform().node.pack_rate);
  if (transport_->observer_ != nullptr) [[unlikely]]
    transport_->observer_->completed(*this, Side::receiver, transport_->events_->now());
  receive->owner->completed(receive->ticket, {sender_label_, tag_, bytes, fitting < bytes});
}

void Work::await_suspend(std::coroutine_handle<> journey) {
  Transport& transport = *message_->transport_;
  journey_ = journey;
  asked_ = transport.events_->now();
  if (occupies_adapter_) [[unlikely]]
    return transport.adapter(message_->source).do_when_polling(*this);
  if (!needs_poll_) return message_->processor(side_)->do_next(*this);

  const int rank = side_ == Side::sender ? message_->source : message_->destination;
  Processor& poller = message_->is_one_sided_            ? transport.adapter(rank)
                      : message_->asynchronous_progress_ ? transport.progress_processor(rank)
                                                         : transport.processor(rank);
  message_->processor(side_) = &poller;
  poller.do_when_polling(*this);
}

bool Work::hold(Time delay, engine::Event& done) {
  if (reading_ == 0 && !is_direct_) return false;
  const Message& m = *message_;
  Transport& transport = *m.transport_;
  network::Transfer transfer{transport.location(m.source), transport.location(m.destination), reading_,
                             m.path->bandwidth, delay};
  if (is_direct_) {
    transfer.bytes = m.bytes;
    transfer.source = network::Source::senders_memory;
  }
  engine::Event* copied = &done;
  if (m.path->cold_bandwidth && transfer.bytes >= Caches::least) {
    // A rank that sends or receives a message has at least one more buffer of its size.
    const Caches::Party sender{m.source, std::max(m.working_set_, 2 * m.bytes)};
    const Caches::Party receiver{
        m.destination, m.receive_ == nullptr ? sender.working_set : std::max(m.receive_->working_set, 2 * m.bytes)};
    const Caches::Copy copy =
        is_direct_ ? transport.caches_.read(receiver, sender, m.buffer_, transport.memory_->read(m.source, m.buffer_))
                   : transport.caches_.pass_through_buffer(receiver, sender, m.buffer_);
    transfer.source = copy.source;
    if (copy.cold == 1) {
      transfer.limit = *m.path->cold_bandwidth;
    } else if (copy.cold > 0) {
      transfer.limit = {1 / (copy.cold / m.path->cold_bandwidth->bytes_per_second +
                             (1 - copy.cold) / transfer.limit.bytes_per_second)};
    }
    if (copy.load > 1) {
      transfer.bytes = static_cast<Bytes>(static_cast<double>(transfer.bytes) * copy.load);
      transfer.limit.bytes_per_second *= copy.load;
    }
    copied = &transport.beside_traffic(m.destination, copy.traffic, done);
  }
  if (transport.observer_ != nullptr) [[unlikely]]
    transmission_ = transport.network_->observe(transfer).transmission;
  transport.network_->send(transfer, nullptr, *copied);
  return true;
}

void Work::finish() {
  if (occupies_adapter_) [[unlikely]] {
    Transport& transport = *message_->transport_;
    const Rate rate = std::min(message_->path->bandwidth, transport.platform().network.bandwidth);
    transport.adapter(message_->source).spend(message_->bytes / rate);
  }
  if (const Transport& transport = *message_->transport_; transport.observer_ != nullptr) [[unlikely]] {
    const auto place = side_ == Side::sender ? LoggedStep::Place::sender : LoggedStep::Place::receiver;
    transport.observer_->stepped(
        *message_,
        {place, what_, 0, asked_, transport.events_->now(), std::max(began, asked_), {duration, transmission_}});
  }
  journey_.resume();
}

void Packet::await_suspend(std::coroutine_handle<> journey) {
  Message& message = *message_;
  Transport& transport = *message.transport_;
  journey_ = journey;
  asked_ = transport.events_->now();
  if (is_instant_) [[unlikely]]
    return transport.events_->schedule(asked_, *this);
  Time latency = latency_ ? *latency_ : message.path->latency(std::min(bytes_, message.bytes));
  if (message.in_node()) {
    const auto [from, to] = to_ == Side::receiver ? std::pair(message.source, message.destination)
                                                  : std::pair(message.destination, message.source);
    if (!message.is_store_) latency += transport.change_of_sender(from, to, *message.path);
    alone_.latency = latency;
    if (releases_sender_) message.release_sender();
    return transport.events_->schedule(asked_ + latency, *this);
  }
  network::Transfer transfer{transport.location(message.source), transport.location(message.destination), bytes_,
                             message.path->bandwidth, latency};
  if (message.is_direct_ && to_ == Side::receiver && bytes_ > 0) [[unlikely]] {
    std::tie(transfer.from, transfer.to) = std::pair(message.place(Side::sender), message.place(Side::receiver));
    message.went_to_device_ = transfer.to.device >= 0;
  }
  if (to_ == Side::sender) std::swap(transfer.from, transfer.to);
  if (transport.observer_ != nullptr) [[unlikely]]
    alone_ = transport.network_->observe(transfer);
  transport.network_->send(transfer, releases_sender_ ? static_cast<engine::Event*>(&message) : nullptr, *this);
}

void Packet::fire() {
  if (!is_envelope_) return journey_.resume();
  message_->waiting_ = journey_;
  message_->transport_->envelope_arrived(*message_);
}

void Packet::await_resume() const {
  if (const Transport& transport = *message_->transport_; transport.observer_ != nullptr) [[unlikely]] {
    const auto place = to_ == Side::sender ? LoggedStep::Place::to_sender : LoggedStep::Place::to_receiver;
    transport.observer_->stepped(*message_, {place, what_, bytes_, asked_, transport.events_->now(), asked_, alone_});
  }
}

bool Match::await_ready() const {
  if (message_->is_cancelled_) return false;
  Transport& transport = *message_->transport_;
  Mailbox& box = transport.mailbox(message_->destination);
  message_->receive_ = box.take_receive_for(*message_);
  Processor* const searcher = message_->processor(Side::receiver);
  transport.pay_for_search(searcher != nullptr ? *searcher : transport.processor(message_->destination), box);
  if (message_->receive_ == nullptr) return false;
  transport.matched(*message_);
  return true;
}

void Match::finish() { message_->waiting_.resume(); }

void Match::await_suspend(std::coroutine_handle<> journey) {
  if (message_->is_cancelled_) return journey.destroy();
  message_->match_ = this;
  message_->unexpected_ = true;
  message_->waiting_ = journey;
  message_->transport_->mailbox(message_->destination).keep(*message_);
  // The rank may be probing while a progress thread does this.
  message_->transport_->processor(message_->destination).wake();
}

}  // namespace mpiemu::transport
