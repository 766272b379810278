#pragma once

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "base/fingerprint.h"
#include "transport/posting.hpp"

namespace mpiemu::transport {

// Tells whether a rank that reads another's buffer still has it in its cache. It has if that buffer was the last that
// it read, and has not been written since. Benchmarks that send one buffer again and again are such a case, and few
// programs are.
class ReadCaches {
 public:
  explicit ReadCaches(int ranks) : ranks_(ranks) {}

  // For writes by the MPI library, which count even if they store the same values.
  void wrote(int rank, const Buffer& buffer) {
    if (ranks_.empty() || buffer.size == 0) return;
    Rank& writer = ranks_[rank];
    writer.written[writer.writes++ % writer.written.size()] = buffer;
  }

  // The program's own writes are seen only in the payload, which may be null.
  bool read(int reader, int owner, const Buffer& buffer, const std::byte* payload) {
    const Reading now{owner, buffer.address, buffer.size, fingerprint(payload, buffer.size)};
    const Rank& source = ranks_[owner];
    Rank& self = ranks_[reader];
    const std::size_t first_unseen = std::exchange(self.writes_seen, source.writes);
    if (std::exchange(self.last, now) != now || source.writes - first_unseen > source.written.size()) return false;
    for (std::size_t write = first_unseen; write < source.writes; ++write) {
      const Buffer& other = source.written[write % source.written.size()];
      if (other.address < buffer.address + buffer.size && buffer.address < other.address + other.size) return false;
    }
    return true;
  }

 private:
  struct Reading {
    int owner = -1;
    Address address = 0;
    Bytes size = 0;
    std::uint64_t contents = 0;
    bool operator==(const Reading&) const = default;
  };
  struct Rank {
    Reading last;
    std::size_t writes_seen = 0;  // of that buffer's owner
    std::size_t writes = 0;
    std::array<Buffer, 4> written;  // the latest
  };

  std::vector<Rank> ranks_;
};

}  // namespace mpiemu::transport
