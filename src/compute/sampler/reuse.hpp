#pragma once

#include <unordered_map>

#include "compute/memory_use.hpp"
#include "compute/sampler/accesses.hpp"
#include "compute/sampler/own_memory.hpp"

namespace mpiemu::compute::sampler {

// Finds reuse distances: how much other data a rank touches between two uses of a line. That is the size of the
// least-recently-used cache that would still hold it, so one pass serves all sizes. It follows one line in 32.
class Reuse {
 public:
  struct Tally {
    ByDistance traffic;
    double unseen = 0;  // bytes whose last use came before this began
    // Lines from afar, and those of them that belong to a few plain streams.
    Count far = 0;
    Count plain = 0;
  };

  Reuse() = default;
  Reuse(const Reuse&) = delete;
  Reuse& operator=(const Reuse&) = delete;
  ~Reuse() { KernelPages::resource()->deallocate(in_use_, most_stamps * sizeof *in_use_); }

  void add(std::span<const Word> accesses, Tally& tally);

  Bytes footprint() const { return std::ssize(lines_) * bytes_per_sample; }
  bool is_full() const { return next_stamp_ == most_stamps; }
  // Where the data lies that was used last, up to so much of it, and the latest last. It uses the heap.
  std::vector<Address> recent_pages(Bytes most) const;

  static constexpr Address page_size = 4096;

 private:
  static constexpr int sampling_bits = 5;
  static constexpr Bytes bytes_per_sample = line_size << sampling_bits;
  static constexpr int most_stamps = 1 << 23;

  struct Line {
    int stamp = 0;
    // The farthest that it has been since it was last written. Caches smaller than that have written it back.
    std::uint8_t clean_below = 0;
    bool was_written = false;
  };

  void touch(Address number, unsigned how, Tally& tally);
  bool is_streaming_store(Address number, unsigned how) const;
  void note_far(Address number, Tally& tally);
  void mark(int stamp, int change);
  int lines_after(int stamp) const;

  Pool pool_;
  std::pmr::unordered_map<Address, Line> lines_{&pool_};
  int* in_use_ = KernelPages::zeros<int>(most_stamps);  // a Fenwick tree of the stamps that lines hold
  int next_stamp_ = 1;
  std::array<Address, 2> last_written_{};  // lines
  std::array<Address, 4> streams_{};       // the last line from afar of each, the latest first
};

}  // namespace mpiemu::compute::sampler
