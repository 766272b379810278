#pragma once

#include "compute/sampler/accesses.hpp"

// Runs the calling thread's code in translation, slice by slice. Only one thread of a process may use it.
namespace mpiemu::compute::sampler {

struct Slice {
  Count blocks = 0;  // none: the program goes back to its own code
  bool records = false;
};
inline constexpr Count most_recording_blocks = 512;

// Is called in the middle of the program's code, so it may not use the heap or any other state of the C library.
class Supervisor {
 public:
  // The program's code stops, and goes on. If it stops for want of a translation, `cold_blocks` have run since it went
  // on; otherwise that is 0.
  virtual void pause(Count cold_blocks, bool has_called_the_system) = 0;
  virtual void resume() = 0;
  // A slice is over, perhaps early. Returns the next.
  virtual Slice ran(Slice slice, std::span<const Word> accesses) = 0;
  // No more is translated, since the program has left or cannot be followed.
  virtual void ended() = 0;

 protected:
  ~Supervisor() = default;
};

// Returns into translated code. False if this computer cannot translate.
bool enter_translation(Supervisor& supervisor, Slice first);
// Returns into the program's own code, whether it was called from there or not.
void leave_translation();

}  // namespace mpiemu::compute::sampler
