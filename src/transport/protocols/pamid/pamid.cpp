// IBM's pamid device of MPICH 3.2, as built for Blue Gene/Q, for Parallel Environment, or for neither. A message is
// immediate, eager, or a rendezvous in which the receiver pulls the data. There is no clear-to-send.

#include "transport/moves.hpp"
#include "transport/protocol.hpp"
#include "transport/protocols/pamid/limits.hpp"
#include "transport/protocols/pamid/tokens.hpp"

namespace mpiemu::transport::pamid {
namespace {

using enum Side;

class Pamid final : public Protocol {
 public:
  explicit Pamid(Settings& settings)
      : limits_(settings),
        fragment_(settings.bytes("fragment_size", limits_.build == Build::bgq ? 512 : 4096)),
        eager_setup_(settings.time("eager_setup")),
        registration_(settings.time("registration")) {
    if (limits_.uses_tokens) tokens_.emplace(limits_.tokens, limits_.header);
  }

  bool has_progress_thread() const override { return limits_.asynchronous_progress; }

  Choice carry(Message& m) override {
    // Only the non-blocking standard sends of a collective count as internal.
    const bool internal = m.internal && !m.blocking && !m.synchronous;
    const Bytes short_limit = limits_.look_up(internal, Limits::immediate, m.in_node());
    const Bytes eager_limit = limits_.look_up(internal, Limits::eager, m.in_node());
    if (tokens_) return carry_with_tokens(m, short_limit, eager_limit);

    if (m.bytes < short_limit) {
      with_data(m, /*immediate=*/true);
      return {"immediate", "size < short_limit", short_limit};
    }
    if (m.synchronous)
      return rendezvous(m, limits_.rdma, {"", "the send is synchronous and size >= short_limit", short_limit});
    const bool local = m.in_node() && limits_.build != Build::generic;
    if (m.bytes < eager_limit) {
      with_data(m, /*immediate=*/false);
      return {"eager", local ? "size < eager_limit_local" : "size < eager_limit", eager_limit};
    }
    const char* rule = local ? "size >= eager_limit_local" : "size >= eager_limit";
    return rendezvous(m, limits_.rdma,
                      {"", internal && eager_limit == 0 ? "internal eager is off" : rule, eager_limit});
  }

 private:
  // With tokens the limits are inclusive, and a sender without one does not wait but goes by rendezvous.
  Choice carry_with_tokens(Message& m, Bytes short_limit, Bytes eager_limit) {
    if (m.bytes > 0) {
      if (m.synchronous) return rendezvous(m, limits_.rdma, {"", "the send is synchronous"});
      if (m.bytes > std::max(short_limit, eager_limit)) {
        return rendezvous(m, limits_.rdma, {"", "size > the eager limit that buffer_mem allows", eager_limit});
      }
      if (!tokens_->take(m)) return rendezvous(m, /*rdma=*/false, {"rendezvous without a token", "no token is left"});
    }
    const bool immediate = m.bytes <= short_limit;
    with_data(m, immediate);
    return immediate ? Choice{"immediate", "size <= short_limit", short_limit}
                     : Choice{"eager", "size <= the eager limit that buffer_mem allows", eager_limit};
  }

  Journey with_data(Message& m, bool immediate) {
    const Count riding = tokens_ ? tokens_->load(m) : 0;
    Time overhead = m.path->send_overhead(m.bytes);
    // Between nodes the adapter reads eager data from where it lies. Inside one, it goes through shared memory.
    const bool copies = immediate || m.in_node();
    if (!immediate) overhead += eager_setup_ + (copies ? m.copy_time(std::min(m.bytes, fragment_)) : Time{});
    co_await m.works(sender, overhead, "send overhead");
    if (copies) copy_remainder(m, immediate ? m.bytes : fragment_);
    co_await m.envelope(limits_.header + m.bytes, "header and data").releasing_sender(!copies);
    co_await take_eager_data(m, fragment_);
    if (tokens_) tokens_->unload(m, riding);
    if (!tokens_ || m.bytes == 0) {
      match_eager(m, limits_.header);
      co_return;
    }
    tokens_->arrived(m);
    co_await m.match();
    if (m.was_unexpected()) co_await m.works(receiver, m.copy_time(m.bytes), "copy from the unexpected queue");
    tokens_->matched(m);
    if (const Count due = tokens_->take_due(m); due > 0) {
      co_await m.works(receiver, m.path->control_overhead, "return tokens");
      tokens_->send_back(m, due);
    }
    m.deliver();
  }

  Choice rendezvous(Message& m, bool rdma, Choice choice) {
    announce(m, rdma && !(limits_.build == Build::pe && m.in_node()));
    if (*choice.name == '\0') choice.name = "rendezvous";
    return choice;
  }

  Journey announce(Message& m, bool rdma) {
    const Count riding = tokens_ ? tokens_->load(m) : 0;
    const Time control = m.path->control_overhead;
    const Time registration = rdma && m.bytes > 0 ? registration_ : Time{};
    co_await m.works(sender, m.path->send_overhead(0) + registration, "send overhead and registration");
    co_await m.envelope(limits_.build == Build::pe ? 112 : 40, "envelope");
    co_await m.polls(receiver, control, "handle the envelope");
    if (tokens_) tokens_->unload(m, riding);
    if (const Count due = tokens_ && m.bytes > 0 ? tokens_->take_due(m) : 0; due > 0) {
      co_await m.works(receiver, control, "return tokens");
      tokens_->send_back(m, due);
    }
    co_await m.match();
    if (m.synchronous) {
      co_await m.works(receiver, control, "acknowledge the match");
      acknowledge_match(m);
    }
    pull_data(m, {.setup = registration, .needs_sender = !rdma, .reply_bytes = limits_.header, .reply = "ack"});
  }

  // It travels ahead of the ack for the data, which is what completes the send.
  Journey acknowledge_match(Message& m) const {
    co_await m.packet_to(sender, limits_.header, "sync ack");
    co_await m.polls(sender, m.path->control_overhead, "handle the sync ack");
  }

  Limits limits_;
  Bytes fragment_;
  Time eager_setup_;
  Time registration_;
  std::optional<Tokens> tokens_;
};

const RegisterProtocol registration(
    {"pamid",
     {{"build", "generic", "generic, bgq or pe: it sets the defaults, and which limits are looked at"},
      {"eager_limit", "auto", "from this size a message is a rendezvous: 2049, 4097 or 65536 by build"},
      {"eager_limit_local", "auto", "the same inside a node: 4097 on bgq, 1048576 on pe, unused on generic"},
      {"immediate_max", "auto", "the largest immediate packet with its header: 128 on bgq, otherwise 256"},
      {"short_limit", "auto", "below this size a message is immediate: all that immediate_max allows, up to 555"},
      {"internal_eager_off_from", "auto", "from this many ranks, collectives use rendezvous only: 524288 on bgq"},
      {"token_flow_control", "false", "on pe, whether eager messages need tokens"},
      {"buffer_mem", "64MiB", "on pe, each rank's memory for early arrivals, from which the tokens are shared out"},
      {"async_progress", "false", "whether a thread handles packets while the program computes"},
      {"rdma", "true", "whether a get between nodes needs nothing of the sender's processor"},
      {"fragment_size", "auto", "eager data is copied in pieces of this size: 512 on bgq, otherwise 4096"},
      {"eager_setup", "0ns", "what an eager send costs more than an immediate one"},
      {"registration", "0ns", "registering a buffer for RDMA, on each side"}},
     make_protocol<Pamid>,
     {"PAMID_", "MP_"},
     {{"eager_limit"}, {"eager_limit_local"}}});

}  // namespace
}  // namespace mpiemu::transport::pamid
