// A protocol model that declares a limit and a variable of its own.

#include <mpiemu/protocol.hpp>

namespace mpiemu::transport {
namespace {

class Handshake final : public Protocol {
 public:
  explicit Handshake(Settings& settings) : largest_direct_(settings.bytes("largest_direct")) {
    settings.override(largest_direct_, "HANDSHAKE_LIMIT", "a number",
                      [](std::string_view text) { return parse_number(text); });
  }

  Choice carry(Message& m) override {
    const bool is_direct = m.bytes <= largest_direct_;
    travel(m, is_direct);
    return {is_direct ? "direct" : "handshake", "by largest_direct", largest_direct_};
  }

 private:
  static Journey travel(Message& m, bool is_direct) {
    co_await m.works(Side::sender, m.path->send_overhead(m.bytes), "send");
    if (is_direct && !m.synchronous) m.release_sender();
    co_await m.envelope(is_direct ? m.bytes : 0, "envelope");
    co_await m.polls(Side::receiver, m.path->receive_overhead(is_direct ? m.bytes : 0), "poll");
    if (is_direct) {
      match_eager(m, 0);
      co_return;
    }
    co_await m.match();
    pull_data(m, {});
  }

  Bytes largest_direct_;
};

const RegisterProtocol registration({.name = "handshake",
                                     .parameters = {{"largest_direct", "100", "what goes without a handshake"}},
                                     .make = make_protocol<Handshake>,
                                     .variables = {"HANDSHAKE_"},
                                     .limits = {{.key = "largest_direct", .offset = -1}}});

}  // namespace
}  // namespace mpiemu::transport
