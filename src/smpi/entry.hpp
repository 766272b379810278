#pragma once

#include "port/port.hpp"
#include "smpi/smpi.h"
#include "smpi/xbt.h"

namespace mpiemu::smpi {

// While it lives, the time is not the program's.
struct Entry {
  explicit Entry(FunctionId function = FunctionId::none) { port.enter(function, nullptr); }
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;
  ~Entry() { port.leave(); }

  port::Port& port = port::current_port();
};

// What all ranks of a process share. It is never destroyed, since programs free memory to the very end.
template <typename Value>
Value& shared() {
  static auto* const only = new Value;
  return *only;
}

}  // namespace mpiemu::smpi
