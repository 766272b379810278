#include "host/preload/folded_arena.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "host/fiber/rank_process.hpp"
#include "host/preload/process_rank.hpp"

namespace mpiemu::folding {

const port::Port* current_rank() {
  return host::fiber::running != nullptr ? host::fiber::running->port : host::fiber::process_port();
}

// Never destroyed, since memory is freed to the very end.
Arena& Arena::of_this_process() {
  static auto* const only = new Arena;
  return *only;
}

void* Arena::allocate(std::size_t size, std::size_t alignment) {
  const std::scoped_lock lock(mutex_);
  const Address step = std::max<Address>(alignment, 4096);
  Address start = first_address;
  for (const auto& [address, length] : sizes_[current_rank()]) {
    if (start <= address && address - start >= size) break;
    start = (address + length + step - 1) / step * step;
  }
  if (size > static_cast<std::size_t>(room) || !covers(start + size) || !map_up_to(start + size)) {
    errno = ENOMEM;
    return nullptr;
  }
  sizes_[current_rank()][start] = size;
  return reinterpret_cast<void*>(start);
}

std::size_t Arena::size_of(void* memory) {
  const std::scoped_lock lock(mutex_);
  return sizes_[current_rank()][reinterpret_cast<Address>(memory)];
}

void Arena::release(void* memory) {
  const std::scoped_lock lock(mutex_);
  sizes_[current_rank()].erase(reinterpret_cast<Address>(memory));
}

void Arena::fold(Address first, Address end) {
  const std::scoped_lock lock(mutex_);
  for (Address at = first; at < end && open_file(); at += block_size) {
    const std::size_t size = std::min<std::size_t>(block_size, end - at);
    if (mmap(reinterpret_cast<void*>(at), size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file_, 0) == MAP_FAILED)
      return;
  }
}

// With --fold-memory, all of the job's processes have the same.
bool Arena::open_file() {
  if (file_ >= 0) return true;
  const char* const of_job = std::getenv(file_variable);
  file_ = of_job != nullptr ? open(of_job, O_RDWR | O_CLOEXEC) : memfd_create("folded", MFD_CLOEXEC);
  return ftruncate(file_, block_size) == 0;
}

bool Arena::map_up_to(Address end) {
  if (!open_file()) return false;
  for (; mapped_ < end; mapped_ += block_size) {
    if (mmap(reinterpret_cast<void*>(mapped_), block_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED_NOREPLACE,
             file_, 0) == MAP_FAILED)
      return false;
  }
  return true;
}

}  // namespace mpiemu::folding
