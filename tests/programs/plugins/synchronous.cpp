// A protocol model under which no send completes before it is matched, whatever its size.

#include "transport/moves.hpp"
#include "transport/protocol.hpp"

namespace mpiemu::transport {
namespace {

class Synchronous final : public Protocol {
 public:
  explicit Synchronous(Settings& /*settings*/) {}

  Choice carry(Message& m) override {
    travel(m);
    return {"synchronous", "always"};
  }

 private:
  static Journey travel(Message& m) {
    co_await m.works(Side::sender, Time{1}, "send");
    co_await m.envelope(0, "envelope");
    co_await m.polls(Side::receiver, Time{1}, "poll");
    co_await m.match();
    pull_data(m, {});
  }
};

const RegisterProtocol registration({"synchronous", {}, make_protocol<Synchronous>});

}  // namespace
}  // namespace mpiemu::transport
