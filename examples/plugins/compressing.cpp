// A protocol model of one's own: what if the library compressed large messages?
//
//   mpiemu plugin -o compressing.so compressing.cpp
//   mpiemu explain --plugin ./compressing.so --platform compressing.json --to 32 --bytes 1MiB

#include <mpiemu/protocol.hpp>

namespace {

using namespace mpiemu;
using namespace mpiemu::transport;
using enum Side;

class Compressing final : public Protocol {
 public:
  explicit Compressing(Settings& settings)
      : threshold_(settings.bytes("threshold")),
        percent_left_(settings.count("percent_left")),
        time_per_kib_(settings.time("time_per_kib")) {}

  Choice carry(Message& m) override {
    if (m.bytes < threshold_) {
      travel(m, m.bytes, Time{});
      return {"plain", "size < threshold", threshold_};
    }
    travel(m, m.bytes * percent_left_ / 100, time_per_kib_ * m.bytes / 1024);
    return {"compressed", "size >= threshold", threshold_};
  }

 private:
  static Journey travel(Message& m, Bytes on_the_wire, Time coding) {
    co_await m.works(sender, m.path->send_overhead(m.bytes) + coding, "pack");
    if (!m.synchronous) m.release_sender();
    co_await m.envelope(on_the_wire, "data");
    co_await m.polls(receiver, m.path->receive_overhead(m.bytes) + coding, "unpack");
    match_eager(m, /*ack_bytes=*/16);
  }

  Bytes threshold_;
  Count percent_left_;
  Time time_per_kib_;
};

const RegisterProtocol registration({"compressing",
                                     {{"threshold", "64KiB", "messages from this size are compressed"},
                                      {"percent_left", "50", "of a message's size, after compression"},
                                      {"time_per_kib", "100ns", "to compress 1 KiB, and again to expand it"}},
                                     make_protocol<Compressing>});

}  // namespace
