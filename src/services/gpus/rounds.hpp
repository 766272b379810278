#pragma once

#include <vector>

#include "platform/machine.hpp"
#include "port/devices.hpp"

namespace mpiemu::services {

using NcclKind = port::NcclCall::Kind;

// The transfers of one NCCL operation, in rounds that follow each other.
class Rounds {
 public:
  struct Hop {
    int from;
    int to;
    Bytes bytes;
  };

  // `places` are the members' GPUs. Those of a send are the sender's and the receiver's.
  Rounds(const port::NcclCall& call, const std::vector<platform::Location>& places, const platform::Gpus& gpus);

  const char* algorithm() const { return is_tree_ ? "tree" : "ring"; }
  int count() const { return count_; }
  std::vector<Hop> hops(int round) const;

 private:
  port::NcclCall call_;
  int size_;
  bool is_tree_;
  int slices_ = 1;  // of a broadcast or a reduction, which flow round the ring one behind the other
  int count_ = 1;
  std::vector<std::vector<int>> rings_;
};

}  // namespace mpiemu::services
