#pragma once

#include "base/collective.hpp"

namespace mpiemu::trace {

// All that Score-P records of a collective's size. A rank's own share is in it, unless the call is in place.
struct Totals {
  Bytes sent;
  Bytes received;
};

struct DerivedBlock {
  Bytes size;
  bool is_guess = false;  // the totals fit a call in place and one that is not
};

// The size of the vector or of each block. Uneven blocks become even.
DerivedBlock derive_block(Collective collective, Totals totals, int ranks, int me);

}  // namespace mpiemu::trace
