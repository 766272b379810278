#pragma once

#include "base/units.hpp"

namespace mpiemu::compute {

inline constexpr Bytes small_page = 4096;

// What so many page faults have just cost on this computer, in picoseconds. In a virtual machine that depends on
// whether its own host has lent it the pages before, so it takes a few more faults now to see.
double cost_of_page_faults(Count faults);

// The page faults that glibc's heap would cause one rank that had it to itself. It gives free memory back to the kernel
// once that is twice the largest block freed so far, and has to fault it in again. The ranks' real heap gives nothing
// back.
class HeapModel {
 public:
  // Smaller blocks are recycled in place. Larger ones are always mapped afresh, in the real heap too.
  static constexpr Bytes smallest = 128 << 10;
  static constexpr Bytes largest = 32 << 20;

  void allocated(Bytes size);
  void freed(Bytes size, Bytes touched);
  Count take_faults();

 private:
  Bytes largest_freed_ = 0;
  Bytes free_ = 0;
  Bytes free_touched_ = 0;
  Bytes given_back_ = 0;
  Bytes given_back_touched_ = 0;
  Bytes faulted_ = 0;
};

}  // namespace mpiemu::compute
