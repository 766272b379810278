#include "rank/coroutines.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/error.hpp"

namespace mpiemu::rank {
namespace {

constexpr int most_guarded_ranks = 16384;
// A frame with a large array leaps any narrow gap.
constexpr Bytes wide_gap = Bytes{256} << 20;
constexpr Bytes largest_stack = Bytes{64} << 30;

// What a process would get, unless there are so many ranks that their page tables would count.
Bytes default_stack_size(int ranks) {
  if (ranks > most_guarded_ranks) return 256 << 10;
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  return static_cast<Bytes>(std::clamp<rlim_t>(limit.rlim_cur, 8 << 20, 1 << 30));
}

}  // namespace

Coroutines::Coroutines(int ranks, Bytes stack_size, Body body, void* context)
    : gap_(ranks > most_guarded_ranks ? 0 : wide_gap), body_(body), body_context_(context), contexts_(ranks) {
  if (stack_size > largest_stack) throw Error("the stack size is above the limit of {} GiB", largest_stack >> 30);
  size_ = ((stack_size > 0 ? stack_size : default_stack_size(ranks)) + page - 1) / page * page;
  mapped_ = page + ranks * (size_ + gap_);
  void* const memory = mmap(nullptr, mapped_, gap_ > 0 ? PROT_NONE : PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (memory == MAP_FAILED) {
    throw Error("cannot reserve {} GiB of addresses for the stacks of {} ranks: {}", mapped_ >> 30, ranks,
                std::strerror(errno));
  }
  memory_ = static_cast<std::byte*>(memory);
  madvise(memory_, mapped_, MADV_NOHUGEPAGE);
}

Coroutines::~Coroutines() { munmap(memory_, mapped_); }

void Coroutines::create(int rank) {
  if (gap_ > 0 && mprotect(bottom(rank), size_, PROT_READ | PROT_WRITE) != 0) {
    throw Error("cannot make a stack for rank {}: {}", rank, std::strerror(errno));
  }
  // Were all stacks aligned alike, their busy ends would compete for the same lines of the cache.
  const Bytes unused = 64 + rank % 32 * 64;
  contexts_[rank] = boost::context::detail::make_fcontext(bottom(rank) + size_ - unused, size_ - unused, enter);
}

void Coroutines::enter(boost::context::detail::transfer_t from) {
  Coroutines& self = *static_cast<Coroutines*>(from.data);
  self.caller_ = from.fctx;
  self.body_(self.body_context_, self.running_);
}

bool Coroutines::is_past_stack(int rank, Address address) const {
  const auto end = reinterpret_cast<Address>(bottom(rank));
  return address < end && end - address <= static_cast<Address>(wide_gap);
}

}  // namespace mpiemu::rank
