// Open MPI 4.1's ob1 over one of its transports: vader in shared memory, tcp, or self. Small messages go inline or in
// an eager fragment. Large ones are fetched by the receiver, put by the sender, or sent as a pipeline of fragments.

#include <memory>

#include "transport/moves.hpp"
#include "transport/protocol.hpp"
#include "transport/protocols/ob1/btl.hpp"

namespace mpiemu::transport::ob1 {
namespace {

using enum Side;
using Kind = Btl::Kind;

constexpr Bytes largest_inline = 256;  // fixed in ob1
constexpr int fragments_in_flight = 3;

enum class Way : std::uint8_t { in_line, eager, get, put, pipeline };

// The fragments of one message that follow its first.
struct Pipeline {
  Bytes unsent;
  Bytes unreceived;
  int lanes = 0;
};

class Ob1 final : public Protocol {
 public:
  explicit Ob1(Settings& settings) : btl_(settings), boxes_(btl_.fast_boxes, settings.ranks()) {}

  Choice carry(Message& m) override {
    FastBox* box = btl_.kind == Kind::vader ? boxes_.box_for(m) : nullptr;
    if (m.bytes <= largest_inline && !m.synchronous && btl_.kind != Kind::tcp) {
      first_packet(m, Way::in_line, box, header::match, m.bytes);
      return {box != nullptr ? "fast box" : "inline", "size <= ob1's inline limit", largest_inline};
    }
    if (m.bytes <= btl_.largest_eager) {
      first_packet(m, Way::eager, box, m.synchronous ? header::rendezvous : header::match, m.bytes);
      return {"eager", "size <= eager_limit - 56", btl_.largest_eager};
    }
    const char* rule = "size > eager_limit - 56";
    if (m.contiguous && btl_.can_get()) {
      first_packet(m, Way::get, box, header::get, 0);
      return {"single copy", rule, btl_.largest_eager};
    }
    if (m.contiguous && btl_.kind == Kind::tcp) {
      first_packet(m, Way::put, box, header::rendezvous, 0);
      return {"put", rule, btl_.largest_eager};
    }
    // An emulated get has no data in its request.
    const bool emulates = m.contiguous && btl_.single_copy == Btl::SingleCopy::emulated;
    first_packet(m, Way::pipeline, box, header::rendezvous, emulates ? 0 : btl_.first_fragment);
    return {"pipelined copy", rule, btl_.largest_eager};
  }

 private:
  // The packet that is matched, with `payload` bytes of the data.
  Journey first_packet(Message& m, Way way, FastBox* box, Bytes header_size, Bytes payload) {
    // What does not fit in a box leaves a pointer to itself there.
    const bool in_box = way == Way::in_line && header_size + payload <= boxes_.largest_contents();
    const Bytes entry = FastBox::entry_for(in_box ? header_size + payload : 8);
    const bool mapped = btl_.kind == Kind::vader && btl_.single_copy == Btl::SingleCopy::xpmem;
    const bool copies = way != Way::in_line && !(mapped && m.contiguous);
    const Time overhead = m.path->send_overhead(payload) + (copies ? m.copy_time(payload) : Time{});
    bool waited = false;
    if (box != nullptr) waited = co_await box->room_for(entry);
    if (waited) {
      co_await m.polls(sender, overhead, "wait for room in the fast box, and send");
    } else {
      co_await m.works(sender, overhead, "send overhead and copy in");
    }

    const bool is_whole = way == Way::in_line || way == Way::eager;
    const bool awaits_fragment = way == Way::eager && btl_.kind == Kind::vader;
    if (is_whole && !m.synchronous && !awaits_fragment) m.release_sender();
    co_await m.envelope(header_size + payload, is_whole ? "header and data" : "rendezvous header");

    const Time fifo = btl_.kind == Kind::vader && box == nullptr ? btl_.fifo_overhead : Time{};
    if (is_whole) {
      co_await take_eager_data(m, btl_.fragment, fifo);
    } else {
      co_await m.polls(receiver, m.path->control_overhead + fifo, "handle the header")
          .reading(m.in_node() ? payload : 0);
    }
    if (box != nullptr) box->give_back(entry);
    if (awaits_fragment && !m.synchronous) release_by_reply(m, 0, "fragment handed back");
    if (is_whole) {
      match_eager(m, header::ack);
    } else {
      fetch_remainder(m, way, m.bytes - payload);
    }
  }

  Journey fetch_remainder(Message& m, Way way, Bytes remainder) const {
    co_await m.match();
    if (way == Way::get) {
      pull_data(m, {.setup = btl_.single_copy_setup, .reply_bytes = header::fin, .reply = "fin"});
      co_return;
    }
    const Time control = m.path->control_overhead;
    co_await m.works(receiver, control, "reply");
    co_await m.packet_to(sender, way == Way::put ? header::put : header::ack, way == Way::put ? "put request" : "ack");
    if (way == Way::pipeline) {
      const auto pipeline = std::make_shared<Pipeline>(Pipeline{remainder, remainder});
      for (int lane = 0; lane < fragments_in_flight && pipeline->unsent > 0; ++lane) send_fragments(m, pipeline);
      co_return;
    }
    co_await m.polls(sender, control + m.copy_time(std::min(m.bytes, btl_.fragment)), "start the put");
    write_to_socket(m);
    co_await m.packet_to(receiver, m.bytes + header::fin, "data and fin")
        .with_latency(m.path->latency(0) + m.path->rendezvous_cost(m.bytes))
        .releasing_sender();
    co_await m.polls(receiver, m.path->receive_overhead(0) + m.copy_time(m.bytes), "read from the socket")
        .overlapping(m.copy_time(std::max<Bytes>(m.bytes - btl_.fragment, 0)));
    m.deliver();
  }

  Journey write_to_socket(Message& m) const {
    co_await m.works(sender, m.copy_time(std::max<Bytes>(m.bytes - btl_.fragment, 0)), "write to the socket");
  }

  // One of the fragments in flight: when it is free again, it takes the next part of the data.
  Journey send_fragments(Message& m, std::shared_ptr<Pipeline> pipeline) const {
    const Time control = m.path->control_overhead;
    ++pipeline->lanes;
    while (pipeline->unsent > 0) {
      const Bytes size = std::min(pipeline->unsent, btl_.fragment);
      pipeline->unsent -= size;
      co_await m.polls(sender, control + m.copy_time(size), "copy a fragment in");
      co_await m.packet_to(receiver, header::fragment + size, "fragment").with_latency(m.path->latency(0));
      pipeline->unreceived -= size;
      const bool is_last = pipeline->unreceived == 0;
      const Time overhead = is_last ? m.path->receive_overhead(0) + m.path->rendezvous_cost(m.bytes) : control;
      co_await m.polls(receiver, overhead + (m.in_node() ? Time{} : m.copy_time(size)), "copy a fragment out")
          .reading(m.in_node() ? size : 0);
      if (is_last) m.deliver();
      if (btl_.kind == Kind::vader) co_await m.packet_to(sender, 0, "fragment handed back");
    }
    if (--pipeline->lanes > 0) co_return;
    co_await m.polls(sender, control, "free the last fragment");
    m.release_sender();
  }

  Btl btl_;
  FastBoxes boxes_;
};

const RegisterProtocol registration(
    {"ob1",
     {{"btl", "vader", "the transport: vader, tcp or self"},
      {"eager_limit", "auto", "the largest eager fragment, 56 bytes of header included: 4096, 65536 or 1024 by btl"},
      {"rndv_eager_limit", "auto", "the most data that goes with a rendezvous header"},
      {"max_send_size", "auto", "the size of a pipeline's fragments: 32768, 131072 or 16384 by btl"},
      {"single_copy", "cma", "how vader moves large messages: cma, xpmem, knem, emulated or none"},
      {"single_copy_setup", "0ns", "the system call or the mapping before a single copy"},
      {"fifo_overhead", "0ns", "what a message costs more through vader's FIFO than through a fast box"},
      {"fbox_threshold", "16", "a fast box is made after this many sends to a peer"},
      {"fbox_max", "32", "the most fast boxes that one rank makes"},
      {"fbox_size", "4096", "the size of a fast box"}},
     make_protocol<Ob1>,
     {"OMPI_MCA_btl_"},
     {{.key = "eager_limit", .offset = header::largest - 1, .needs_measuring = true}}});

}  // namespace
}  // namespace mpiemu::transport::ob1
