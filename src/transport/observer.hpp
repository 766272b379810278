#pragma once

#include "transport/protocol.hpp"

namespace mpiemu::transport {

// Listens to messages, and never changes what happens to them.
class Observer {
 public:
  virtual void posted(const Message& /*message*/, Time /*now*/) {}
  // Only for the program's own traffic.
  virtual void carried(const Message& /*message*/, const Choice& /*choice*/) {}
  virtual void stepped(const Message& /*message*/, const LoggedStep& /*step*/) {}
  virtual void completed(const Message& /*message*/, Side /*side*/, Time /*now*/) {}
  virtual void gone(const Message& /*message*/) {}

 protected:
  ~Observer() = default;
};

}  // namespace mpiemu::transport
