#pragma once

#include "colls/call.hpp"

namespace mpiemu::colls {

// A buffer of the algorithm's own. It takes no memory in a call without payload.
class Scratch : public Buffer {
 public:
  Scratch(const Call& call, Bytes bytes) : Buffer{.size = bytes} {
    if (!call.has_payload() || bytes == 0) return;
    space = Space::scratch;
    address = reinterpret_cast<Address>(Recycled::operator new(bytes));
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (space == Space::scratch) Recycled::operator delete(reinterpret_cast<void*>(address), size);
  }
};

}  // namespace mpiemu::colls
