#include "transport/moves.hpp"

namespace mpiemu::transport {

using enum Side;

Work take_eager_data(Message& m, Bytes fragment, Time extra) {
  const Time overhead = m.path->receive_overhead(m.bytes) + extra;
  if (m.in_node()) return m.polls(receiver, overhead, "receive overhead and copy out").reading(m.bytes);
  return m.polls(receiver, overhead + m.copy_time(m.bytes), "receive overhead and copy out")
      .overlapping(m.copy_time(std::max<Bytes>(m.bytes - fragment, 0)));
}

Journey copy_remainder(Message& m, Bytes fragment) {
  if (m.bytes > fragment) co_await m.works(sender, m.copy_time(m.bytes - fragment), "copy in the other fragments");
  if (!m.synchronous) m.release_sender();
}

Journey match_eager(Message& m, Bytes ack_bytes) {
  co_await m.match();
  if (m.synchronous) {
    co_await m.works(receiver, m.path->control_overhead, "acknowledge the match");
    release_by_reply(m, ack_bytes, "sync ack");
  }
  if (m.was_unexpected()) co_await m.works(receiver, m.copy_time(m.bytes), "copy from the unexpected queue");
  m.deliver();
}

Journey release_by_reply(Message& m, Bytes bytes, const char* what) {
  co_await m.packet_to(sender, bytes, what);
  co_await m.polls(sender, m.path->control_overhead, "handle the reply");
  m.release_sender();
}

Journey pull_data(Message& m, Pull pull) {
  const Time control = m.path->control_overhead;
  const Time overhead = m.path->receive_overhead(0);
  const Time cost = m.path->rendezvous_cost(m.bytes);
  if (m.bytes == 0) {
    co_await m.works(receiver, overhead, "receive overhead");
  } else if (m.in_node() && !pull.needs_sender) {
    co_await m.works(receiver, pull.setup + overhead + cost, "read the sender's buffer").copying_directly();
  } else {
    co_await m.works(receiver, pull.setup + control, "start the get");
    co_await m.packet_to(sender, 0, "get request");
    if (pull.needs_sender) co_await m.polls(sender, control, "serve the get");
    co_await m.packet_to(receiver, m.bytes, "data").with_latency(m.path->latency(0) + cost);
    co_await m.polls(receiver, overhead, "receive overhead").reading(m.in_node() ? m.bytes : 0);
  }
  co_await m.works(receiver, control, "reply");
  m.deliver();
  release_by_reply(m, pull.reply_bytes, pull.reply);
}

}  // namespace mpiemu::transport
