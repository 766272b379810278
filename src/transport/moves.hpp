#pragma once

#include "transport/message.hpp"

// The parts of a message's journey that most libraries have in common.
namespace mpiemu::transport {

// The receiver takes eager data out of the library's buffers, which it can begin with the first `fragment` to arrive.
Work take_eager_data(Message& m, Bytes fragment, Time extra = {});

// The sender copies all but the first `fragment` into the library's buffers while that is on its way. A standard send
// is then complete.
Journey copy_remainder(Message& m, Bytes fragment);

// What follows the arrival of eager data: the match, a further copy if the message was unexpected, the delivery, and
// for a synchronous send an acknowledgement of `ack_bytes`.
Journey match_eager(Message& m, Bytes ack_bytes);

// A packet back to the sender, whose send completes when it polls for it.
Journey release_by_reply(Message& m, Bytes bytes, const char* what);

struct Pull {
  Time setup{};               // registering or mapping the buffer
  bool needs_sender = false;  // the sender's processor serves the request, since no hardware does
  Bytes reply_bytes = 0;
  const char* reply = "";
};

// What follows the match of a rendezvous: the receiver fetches the data, and tells the sender when it has.
Journey pull_data(Message& m, Pull pull);

}  // namespace mpiemu::transport
