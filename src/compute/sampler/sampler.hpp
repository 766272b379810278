#pragma once

#include <span>

#include "compute/memory_use.hpp"
#include "compute/stopwatch.hpp"

namespace mpiemu::compute {

struct Access {
  Address address;
  std::uint8_t bytes;
  bool writes;
};

// What the simulator wants to know of a rank's bursts, besides their time.
struct Attention {
  bool memory = false;    // their traffic
  bool is_new = false;    // to this rank, so what is known of another's data must go
  bool is_aside = false;  // or, for this turn alone, be set aside
  bool glimpse = false;   // only how they open
  bool warm = false;      // their time, with the data that was sampled back in the caches
  bool accesses = false;  // the first few of each

  bool translates() const { return memory || glimpse || accesses; }
  bool any() const { return translates() || warm; }
};

// Sees which memory a burst uses, by running it in translation. That takes a few times as long, so it also estimates
// the burst's own time, from slices that it only counts. It lies in a library that is loaded when first needed.
class Sampler {
 public:
  struct Sample {
    double host_picoseconds = 0;
    float opening = -1;  // cache lines for each block of code, at first
    std::span<const Phase> phases;
    double blocks = 0;        // of code that ran
    Bytes footprint = 0;      // all that the rank has been seen to touch
    double unseen_share = 0;  // of the traffic; see Phase
    std::span<const Access> accesses;
    bool lists_all = false;  // there were no others
  };

  // The ranks take turns, and this one's begins.
  virtual void begin_turn(Attention attention) = 0;
  // False if it cannot. Otherwise the stopwatch is the sampler's until stop(), which must come from the same thread.
  virtual bool start(Stopwatch& stopwatch) = 0;
  // Translation ends where the program starts a thread. The sampled thread takes it up again with this.
  virtual void go_on() = 0;
  // It is valid until the next start().
  virtual Sample stop() = 0;

 protected:
  ~Sampler() = default;
};

#if defined(__x86_64__)
inline constexpr bool has_sampler = true;
#else
inline constexpr bool has_sampler = false;
#endif

}  // namespace mpiemu::compute

extern "C" mpiemu::compute::Sampler* mpiemu_sampler();
