#include "observe/critical_path.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace mpiemu::observe {
namespace {

using namespace std::chrono_literals;
using enum Details::Part;
using Place = transport::LoggedStep::Place;

// A packet that waits less than this for its rank was kept only by the loop that polls for it.
constexpr Time slight_delay = 100ns;

}  // namespace

CriticalPath::Chain& CriticalPath::Chain::extend(Details::Part part, Time to) {
  if (to > end) parts[part] += to - std::exchange(end, to);
  return *this;
}

// What a rank does unseen, such as posting receives and combining vectors, is the library's overhead.
CriticalPath::Chain CriticalPath::from_rank(int rank, Time now) {
  Chain chain = ranks_[rank].extend(overhead, now);
  chain.origin = rank;
  chain.since = chain.end;
  return chain;
}

void CriticalPath::hand_to(int rank, const Chain& chain) {
  Chain& own = ranks_[rank];
  if (own.end >= chain.end) return;
  if (chain.origin != rank) waiting_[rank] += std::max(chain.since - own.end, Time{});
  own = chain;
}

void CriticalPath::computed(int rank, Time start, Time end) {
  ranks_[rank].extend(overhead, start).extend(compute, end);
}

void CriticalPath::posted(const transport::Message& message, Time now) {
  messages_[&message] = {from_rank(message.source, now)};
}

void CriticalPath::stepped(const transport::Message& message, const transport::LoggedStep& step) {
  std::vector<Chain>& chains = messages_[&message];
  const bool is_work = step.place == Place::sender || step.place == Place::receiver;
  const int rank =
      step.place == Place::sender || step.place == Place::to_receiver ? message.source : message.destination;
  const auto before = std::ranges::find(chains | std::views::reverse, step.start, &Chain::end);
  // Without a step that ended as this was asked for, the message was waiting for its receive.
  const bool was_kept = before == chains.rend() || step.began > step.start + slight_delay;
  Chain chain = was_kept && ranks_[rank].end <= step.end ? from_rank(rank, step.began)
                : before == chains.rend()                ? chains.back()
                                                         : *before;
  const auto next = [&](Details::Part part, Time length) {
    chain.extend(part, std::min(chain.end + length, step.end));
  };
  chain.extend(overhead, step.began);
  next(is_work ? overhead : latency, step.alone.latency);
  next(bandwidth, step.alone.transmission);
  chains.push_back(chain.extend(contention, step.end));
  if (is_work) hand_to(rank, chain);
}

void CriticalPath::completed(const transport::Message& message, transport::Side side, Time now) {
  Chain chain = messages_[&message].back();
  // The sender of a packet is free once its last byte has left.
  hand_to(side == transport::Side::sender ? message.source : message.destination, chain.extend(bandwidth, now));
}

void CriticalPath::finished(int rank, Time now) {
  if (now >= last_.end) last_ = from_rank(rank, now);
}

CriticalPath::Parts CriticalPath::parts(Time end) const { return Chain(last_).extend(compute, end).parts; }

}  // namespace mpiemu::observe
