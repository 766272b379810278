// The protocol of SimGrid's SMPI. There is no handshake: the data leaves as soon as both sides have posted, and needs
// neither of them to poll. A small send is detached, and so returns at once.

#include "transport/protocol.hpp"

namespace mpiemu::transport {
namespace {

using enum Side;

class Smpi final : public Protocol {
 public:
  explicit Smpi(Settings& settings)
      : eager_limit_(settings.bytes("eager_limit")),
        early_below_(settings.bytes("early_below")),
        header_(settings.bytes("header")) {}

  Choice carry(Message& m) override {
    const bool is_detached = !m.synchronous && m.bytes <= eager_limit_;
    const bool is_early = !m.synchronous && m.bytes < early_below_;
    const Choice choice = m.synchronous  ? Choice{"synchronous", "the send is synchronous"}
                          : !is_detached ? Choice{"synchronous", "size > eager_limit", eager_limit_}
                          : is_early     ? Choice{"early", "size < early_below", early_below_}
                                         : Choice{"detached", "size <= eager_limit", eager_limit_};
    travel(m, is_detached, is_early, m.bytes + header_);
    return choice;
  }

 private:
  static Journey travel(Message& m, bool is_detached, bool is_early, Bytes with_header) {
    const bool pays_overhead = is_detached || m.synchronous || !m.blocking;
    if (pays_overhead)
      co_await m.works(sender, (m.blocking ? m.path->send_overhead : m.path->isend_overhead)(m.bytes), "send overhead");
    if (is_detached) m.release_sender();
    if (is_early) {
      co_await m.envelope(with_header, "data");
      co_await m.match();
    } else {
      co_await m.envelope(0, "post").at_once();
      co_await m.match();
      co_await m.packet_to(receiver, with_header, "data");
    }
    if (m.in_node()) co_await m.polls(receiver, Time{}, "copy").reading(m.bytes);
    if (!is_detached) m.release_sender();
    const Time overhead = is_detached ? m.path->receive_overhead(m.bytes) : Time{};
    if (overhead > Time{}) co_await m.polls(receiver, overhead, "receive overhead");
    m.deliver();
  }

  Bytes eager_limit_;
  Bytes early_below_;
  Bytes header_;
};

const RegisterProtocol registration({"smpi",
                                     {{"eager_limit", "65535",
                                       "the largest send that returns before its receive is posted"},
                                      {"early_below", "0", "a smaller message does not wait for that to leave"},
                                      {"header", "16", "bytes of envelope that travel with the data"}},
                                     make_protocol<Smpi>,
                                     {},
                                     {{.key = "eager_limit", .offset = -1}}});

}  // namespace
}  // namespace mpiemu::transport
