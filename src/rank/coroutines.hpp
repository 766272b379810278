#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <cstddef>
#include <vector>

#include "base/units.hpp"

namespace mpiemu::rank {

// A stack and a saved context for each rank. Only the pages that a rank touches take memory.
//
// Up to 16,384 ranks, a wide gap that faults lies below each stack. Beyond that the gaps would use up the process's
// memory mappings, so the stacks adjoin and overflowed() has to be asked.
class Coroutines {
 public:
  // Never returns: a rank ends by suspending for good.
  using Body = void (*)(void* context, int rank);

  // A stack size of 0 asks for the default. Throws Error.
  Coroutines(int ranks, Bytes stack_size, Body body, void* context);
  Coroutines(const Coroutines&) = delete;
  Coroutines& operator=(const Coroutines&) = delete;
  ~Coroutines();

  void resume(int rank) {
    running_ = rank;
    if (contexts_[rank] == nullptr) [[unlikely]]
      create(rank);
    contexts_[rank] = boost::context::detail::jump_fcontext(contexts_[rank], this).fctx;
  }
  void suspend() { caller_ = boost::context::detail::jump_fcontext(caller_, nullptr).fctx; }

  Bytes stack_size() const { return size_; }
  // Whether an address lies just beyond a rank's stack.
  bool is_past_stack(int rank, Address address) const;
  // Whether a suspended rank has written beyond a stack that has no gap.
  bool overflowed(int rank) const {
    return gap_ == 0 && (*fence(rank) != 0 || is_past_stack(rank, Address(contexts_[rank])));
  }

 private:
  std::byte* bottom(int rank) const { return memory_ + page + rank * (size_ + gap_) + gap_; }
  // The last word of the stack below, which nothing else writes.
  const std::uint64_t* fence(int rank) const { return reinterpret_cast<const std::uint64_t*>(bottom(rank)) - 1; }
  void create(int rank);
  static void enter(boost::context::detail::transfer_t from);

  static constexpr Bytes page = 64 << 10;  // the largest in use

  Bytes size_;
  Bytes gap_;
  Bytes mapped_;
  std::byte* memory_;
  Body body_;
  void* body_context_;
  int running_ = 0;
  boost::context::detail::fcontext_t caller_ = nullptr;
  std::vector<boost::context::detail::fcontext_t> contexts_;
};

}  // namespace mpiemu::rank
