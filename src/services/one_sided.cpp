#include "services/one_sided.hpp"

#include <algorithm>
#include <cstring>

namespace mpiemu::services {

// One operation, from its request to its answer. It deletes itself.
class Access final : public Recycled, transport::Owner, engine::Event {
  using Kind = port::Access::Kind;

 public:
  Access(Cluster& cluster, std::shared_ptr<Communicator> window, Client& client, const port::Access& asked,
         std::span<const port::Segment> segments)
      : cluster_(&cluster),
        window_(std::move(window)),
        part_(&window_->window[asked.target]),
        asked_(asked),
        segments_(segments.begin(), segments.end()),
        origin_(client.rank),
        target_(window_->group.world_rank(asked.target)),
        client_(&client) {}

  void start() {
    if (asked_.writes()) keep(asked_.data);
    if (asked_.kind == Kind::swap_if_equal) keep(asked_.expected);
    const Bytes size = !asked_.writes() ? 0 : asked_.bytes * (asked_.kind == Kind::swap_if_equal ? 2 : 1);
    part_->under_way[origin_].push_back(this);
    travel(origin_, target_, {Space::none, asked_.data, size}, request_sent);
  }

 private:
  enum Stage : std::uint8_t { request_sent, request_arrived, answer_sent, answer_arrived };

  void keep(Address address) {
    if (!asked_.has_payload) return;
    if (const std::byte* const data = cluster_->host.read(origin_, {Space::rank, address, asked_.bytes}))
      data_.insert(data_.end(), data, data + asked_.bytes);
  }

  Address address_of(const port::Segment& segment) const {
    return part_->memory.base + asked_.displacement * part_->memory.unit + segment.offset;
  }

  // The messages only take the time. Requests and answers each keep their order, so one tag serves for each.
  void travel(int from, int to, const transport::Buffer& buffer, Stage sent) {
    const bool is_request = sent == request_sent;
    const transport::Envelope envelope{from, to, window_->context(Channel::one_sided), sent};
    open_ += 2;
    cluster_->transport.receive(
        {.envelope = envelope, .buffer = {.size = buffer.size}, .owner = this, .ticket = sent + 1});
    transport::SendPosting send{{envelope, buffer, this, sent, is_request && asked_.packed && buffer.size > 0}};
    send.by_adapter = {!is_request, true};
    cluster_->send(send, buffer.size > 0);
  }

  void completed(int stage, const transport::Receipt& /*receipt*/) override {
    if (stage == answer_arrived && asked_.has_payload)
      cluster_->host.store(origin_, {Space::rank, asked_.result}, data_.data(), answered());
    if (stage == (asked_.is_answered() ? answer_arrived : request_sent)) client_->complete(asked_.request);
    // Nothing may be posted from inside the transport.
    if (stage == request_arrived) return cluster_->events.schedule(cluster_->events.now(), *this);
    release();
  }

  // An operation that has overtaken others of its origin waits for them.
  void fire() override {
    is_ready_ = true;
    const std::shared_ptr<Communicator> kept = window_;
    auto& under_way = part_->under_way;
    const auto queue = under_way.find(origin_);
    while (!queue->second.empty() && queue->second.front()->is_ready_) {
      Access& next = *queue->second.front();
      if (next.meets_a_pending_store()) {
        next.is_ready_ = false;
        return part_->watched->waiting.push_back(&next);
      }
      queue->second.pop_front();
      next.take_effect();
    }
    if (queue->second.empty()) under_way.erase(queue);
  }

  Bytes place_in_watched(const port::Segment& segment) const {
    const port::Expose& memory = part_->memory;
    return static_cast<Bytes>(address_of(segment) - (memory.shared_base != 0 ? memory.shared_base : memory.base));
  }

  bool meets_a_pending_store() const {
    return part_->watched && std::ranges::any_of(segments_, [this](const port::Segment& segment) {
             return part_->watched->is_pending(place_in_watched(segment), segment.size, origin_);
           });
  }

  void take_effect() {
    if (asked_.has_payload && (asked_.kind == Kind::read || asked_.writes())) move_data();
    if (asked_.kind == Kind::combine)
      cluster_->transport.adapter(target_).spend(asked_.bytes / cluster_->platform().node.reduce_rate);
    if (asked_.kind == Kind::unlock) --part_->lock_holders;
    const bool asks_for_lock = asked_.kind == Kind::lock_shared || asked_.kind == Kind::lock_exclusive;
    if (asks_for_lock) part_->awaiting_lock.push_back(this);
    WindowPart& part = *part_;
    if (!asks_for_lock) answer();
    grant_locks(part);
  }

  // First come, first served.
  static void grant_locks(WindowPart& part) {
    while (!part.awaiting_lock.empty()) {
      Access& next = *part.awaiting_lock.front();
      const bool is_exclusive = next.asked_.kind == Kind::lock_exclusive;
      if (part.lock_holders > 0 && (is_exclusive || part.is_locked_exclusively)) return;
      part.awaiting_lock.pop_front();
      ++part.lock_holders;
      part.is_locked_exclusively = is_exclusive;
      next.answer();
    }
  }

  Bytes answered() const { return asked_.result != 0 ? asked_.bytes : 0; }

  void answer() {
    if (asked_.is_answered()) travel(target_, origin_, {Space::none, part_->memory.base, answered()}, answer_sent);
    release();
  }

  // Leaves what the target held in `data_`, if that is wanted.
  void move_data() {
    std::vector<std::byte> before;
    if (asked_.kind != Kind::replace || asked_.result != 0) {
      before.reserve(asked_.bytes);
      for (const port::Segment& segment : segments_) {
        const std::byte* const held = cluster_->host.view(target_, address_of(segment), segment.size);
        before.insert(before.end(), held, held + segment.size);
      }
    }
    const std::byte* after = asked_.kind == Kind::read ? nullptr : data_.data();
    if (asked_.kind == Kind::combine) {
      port::combine(asked_.built_in, asked_.element, before.data(), data_.data(), asked_.bytes);
    } else if (asked_.kind == Kind::swap_if_equal) {
      if (std::memcmp(before.data(), after + asked_.bytes, asked_.bytes) != 0) after = nullptr;
    }
    for (auto segment = segments_.begin(); after != nullptr && segment != segments_.end(); after += segment++->size) {
      cluster_->host.write(target_, address_of(*segment), after, segment->size);
      if (part_->watched) std::copy_n(after, segment->size, part_->watched->seen.begin() + place_in_watched(*segment));
    }
    data_ = std::move(before);
  }

  void release() {
    if (--open_ == 0) delete this;
  }

  Cluster* cluster_;
  std::shared_ptr<Communicator> window_;
  WindowPart* part_;
  port::Access asked_;
  std::vector<port::Segment> segments_;
  std::vector<std::byte> data_;
  int origin_;
  int target_;
  Client* client_;
  int open_ = 0;  // sends and receives
  bool is_ready_ = false;
};

void OneSided::handle(Client& client, const port::Expose& memory) {
  Communicator& on = *cluster_->communicators.find(memory.window, client.rank);
  on.window.resize(on.group.size());
  WindowPart& part = on.window[*on.group.rank_of(client.rank)];
  part.memory = memory;
  client.has_windows = true;
  stores_.watch(client, on, part);
  client.complete(memory.request);
}

void OneSided::handle(Client& client, const port::Access& access, std::span<const port::Segment> segments) {
  const std::shared_ptr<Communicator>& window = cluster_->communicators.find(access.window, client.rank);
  const port::Expose& memory = window->window[access.target].memory;
  const auto reaches_outside = [&](const port::Segment& segment) {
    const Bytes first = access.displacement * memory.unit + segment.offset;
    return first < 0 || first > memory.size - segment.size;
  };
  if (std::ranges::any_of(segments, reaches_outside)) return client.complete(access.request, {.out_of_range = true});
  const bool locks =
      access.kind == port::Access::Kind::lock_shared || access.kind == port::Access::Kind::lock_exclusive;
  if (locks && memory.size > 0 && !window->window[access.target].watched) stores_.admit();
  client.requests[access.request].kind = Client::Request::Kind::access;
  client.requests[access.request].envelope = {access.window, access.target};
  (new Access(*cluster_, window, client, access, segments))->start();
}

}  // namespace mpiemu::services
