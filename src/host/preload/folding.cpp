// Preloaded for --fold-memory: the allocation functions, which fold what a rank's own code asks for above the size.
#include <malloc.h>

#include <cerrno>
#include <cstring>

#include "host/fiber/rank_process.hpp"
#include "host/preload/folded_arena.hpp"

namespace mpiemu::folding {
namespace {

constinit std::size_t largest_unfolded = SIZE_MAX;

[[gnu::constructor]] void read_size() {
  if (const char* const size = std::getenv(size_variable)) largest_unfolded = std::strtoull(size, nullptr, 10);
}

Arena& arena() { return Arena::of_this_process(); }

// What the simulator and the MPI library allocate must hold its data.
bool folds(std::size_t size) {
  return size > largest_unfolded && current_rank() != nullptr && !current_rank()->inside_function();
}
// But what these functions take from aligned_alloc() is for the program.
bool folds_aligned(std::size_t size) {
  if (size <= largest_unfolded || current_rank() == nullptr || !current_rank()->inside_function()) return folds(size);
  const std::string_view name = current_rank()->latest_function()->name;
  return name == "MPI_Alloc_mem" || name.starts_with("cudaMalloc");
}

bool is_folded(void* memory) { return covers(reinterpret_cast<Address>(memory)); }

}  // namespace
}  // namespace mpiemu::folding

using namespace mpiemu::folding;

// NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)
extern "C" {

void* __libc_malloc(size_t);
void* __libc_calloc(size_t, size_t);
void* __libc_realloc(void*, size_t);
void* __libc_memalign(size_t, size_t);
void __libc_free(void*);

void* malloc(size_t size) { return folds(size) ? arena().allocate(size, 1) : __libc_malloc(size); }

void* calloc(size_t count, size_t each) {
  size_t size = 0;
  return !__builtin_mul_overflow(count, each, &size) && folds(size) ? arena().allocate(size, 1)
                                                                    : __libc_calloc(count, each);
}

void* memalign(size_t alignment, size_t size) {
  return folds_aligned(size) ? arena().allocate(size, alignment) : __libc_memalign(alignment, size);
}
void* aligned_alloc(size_t alignment, size_t size) { return memalign(alignment, size); }

int posix_memalign(void** memory, size_t alignment, size_t size) {
  if (!folds(size)) return MPIEMU_REAL(posix_memalign)(memory, alignment, size);
  *memory = arena().allocate(size, alignment);
  return *memory == nullptr ? ENOMEM : 0;
}

void free(void* memory) { is_folded(memory) ? arena().release(memory) : __libc_free(memory); }

size_t malloc_usable_size(void* memory) {
  return is_folded(memory) ? arena().size_of(memory) : MPIEMU_REAL(malloc_usable_size)(memory);
}

void* realloc(void* memory, size_t size) {
  if (!is_folded(memory) && !folds(size)) return __libc_realloc(memory, size);
  void* const moved = malloc(size);
  if (moved == nullptr) return nullptr;
  if (!is_folded(moved)) std::memcpy(moved, memory, std::min(size, arena().size_of(memory)));
  free(memory);
  return moved;
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)
