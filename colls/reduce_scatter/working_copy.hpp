#pragma once

#include "colls/parts/scratch.hpp"

namespace mpiemu::colls {

// A copy of a reduce-scatter's input in which to sum, and as much room again for what arrives.
class WorkingCopy {
 public:
  explicit WorkingCopy(const Call& call)
      : sums(call, call.inputs(0, call.size).size),
        incoming(call, sums.size),
        call_(call),
        layout_(call.arguments.input) {
    layout_.space = sums.space;
    layout_.address = sums.address;
  }

  Step fill() const { return copy(call_.inputs(0, call_.size), sums); }
  Buffer block(int rank) const { return blocks_of(layout_, rank); }
  Buffer between(int first, int end) const { return blocks_of(layout_, first, end - first); }
  // Where data for a part of the sums arrives.
  Buffer landing(Buffer part) const {
    return incoming.slice(static_cast<Bytes>(part.address - sums.address), part.size);
  }

  Scratch sums;
  Scratch incoming;

 private:
  const Call& call_;
  Blocks layout_;
};

}  // namespace mpiemu::colls
