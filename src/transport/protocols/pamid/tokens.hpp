#pragma once

#include <algorithm>
#include <utility>

#include "transport/message.hpp"
#include "transport/pairs.hpp"

namespace mpiemu::transport::pamid {

// PE's flow control. Each message that carries its data with it costs the sender one of its tokens for that peer, which
// the receiver owes back once it has matched the message.
class Tokens {
 public:
  Tokens(Count per_peer, Bytes header) : per_peer_(per_peer), header_(header) {}

  bool take(const Message& m) {
    Account& account = accounts_(m.source, m.destination);
    if (account.spent == per_peer_) return false;
    ++account.spent;
    return true;
  }

  // Every message takes along some of the tokens that its sender owes its receiver.
  Count load(const Message& m) {
    constexpr Count most_in_a_header = 15;
    Count& owed = accounts_(m.destination, m.source).owed;
    const Count riding = std::min(owed, most_in_a_header);
    owed -= riding;
    return riding;
  }
  void unload(const Message& m, Count riding) { accounts_(m.destination, m.source).spent -= riding; }

  void arrived(const Message& m) { ++accounts_(m.source, m.destination).unmatched; }
  void matched(const Message& m) {
    Account& account = accounts_(m.source, m.destination);
    --account.unmatched;
    ++account.owed;
  }

  // Once half of the sender's tokens lie with the receiver, those owed go back in a packet of their own.
  Count take_due(const Message& m) {
    Account& account = accounts_(m.source, m.destination);
    return account.owed + account.unmatched < (per_peer_ + 1) / 2 ? 0 : std::exchange(account.owed, 0);
  }
  Journey send_back(Message& m, Count due) {
    co_await m.packet_to(Side::sender, header_, "tokens");
    co_await m.polls(Side::sender, m.path->control_overhead, "take the tokens back");
    accounts_(m.source, m.destination).spent -= due;
  }

 private:
  struct Account {
    Count spent = 0;      // as the sender sees it
    Count unmatched = 0;  // as the receiver sees it,
    Count owed = 0;       // and this too
  };

  Count per_peer_;
  Bytes header_;
  Pairs<Account> accounts_;
};

}  // namespace mpiemu::transport::pamid
