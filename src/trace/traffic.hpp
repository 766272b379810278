#pragma once

#include <string>
#include <unordered_map>

#include "base/units.hpp"

namespace mpiemu::trace {

// The messages between each ordered pair of ranks.
class Traffic {
 public:
  void add(int source, int destination, Bytes bytes) {
    Tally& tally = pairs_[Count{source} << 32 | destination];
    ++tally.messages;
    tally.bytes += bytes;
  }

  // src,dst,messages,bytes in order of source and then destination.
  std::string csv() const;

 private:
  struct Tally {
    Count messages = 0;
    Bytes bytes = 0;
  };
  std::unordered_map<Count, Tally> pairs_;
};

}  // namespace mpiemu::trace
