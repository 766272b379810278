// The textbook pair of protocols, without headers or copies through the library's buffers. With no overheads in the
// platform, an eager message takes latency + size / bandwidth, and a rendezvous two more latencies.

#include "transport/protocol.hpp"

namespace mpiemu::transport {
namespace {

using enum Side;

class EagerRendezvous final : public Protocol {
 public:
  explicit EagerRendezvous(Settings& settings) : eager_limit_(settings.bytes("eager_limit")) {}

  Choice carry(Message& m) override {
    if (m.synchronous || m.bytes > eager_limit_) {
      rendezvous(m);
      return m.synchronous ? Choice{"rendezvous", "the send is synchronous"}
                           : Choice{"rendezvous", "size > eager_limit", eager_limit_};
    }
    eager(m);
    return {"eager", "size <= eager_limit", eager_limit_};
  }

 private:
  static Work take_data(Message& m) {
    return m.polls(receiver, m.path->receive_overhead(m.bytes), "receive overhead").reading(m.in_node() ? m.bytes : 0);
  }

  static Journey eager(Message& m) {
    co_await m.works(sender, m.path->send_overhead(m.bytes), "send overhead");
    m.release_sender();
    co_await m.envelope(m.bytes, "data");
    co_await take_data(m);
    co_await m.match();
    if (m.was_unexpected()) co_await m.works(receiver, m.copy_time(m.bytes), "copy from the unexpected queue");
    m.deliver();
  }

  static Journey rendezvous(Message& m) {
    const Time control = m.path->control_overhead;
    co_await m.works(sender, m.path->send_overhead(m.bytes), "send overhead");
    co_await m.envelope(0, "request to send");
    co_await m.polls(receiver, control, "handle the request");
    co_await m.match();
    co_await m.packet_to(sender, 0, "clear to send");
    co_await m.polls(sender, control, "handle the reply");
    co_await m.packet_to(receiver, m.bytes, "data")
        .with_latency(m.path->latency(m.bytes) + m.path->rendezvous_cost(m.bytes))
        .releasing_sender(!m.in_node());
    co_await take_data(m);
    m.deliver();
    // Inside a node the receiver reads the sender's own buffer, so that is busy until now.
    if (m.in_node()) m.release_sender();
  }

  Bytes eager_limit_;
};

const RegisterProtocol registration({"eager_rendezvous",
                                     {{"eager_limit", "64KiB", "the largest message that is sent without a handshake"}},
                                     make_protocol<EagerRendezvous>,
                                     {},
                                     {{.key = "eager_limit", .offset = -1}}});

}  // namespace
}  // namespace mpiemu::transport
