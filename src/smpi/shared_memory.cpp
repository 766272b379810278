#include <fmt/core.h>
#include <sys/mman.h>

#include "host/preload/folded_arena.hpp"
#include "smpi/entry.hpp"

namespace mpiemu::smpi {
namespace {

constexpr std::size_t page = 4096;

struct PartlyShared {
  std::mutex mutex;
  std::map<void*, std::size_t> sizes;
};

using Calls = std::map<std::pair<std::string, std::string>, void*>;

void* announced(const Entry& entry, void* memory, std::size_t size) {
  if (memory == nullptr) entry.port.fail(1, fmt::format("there is no room for {} more bytes of shared memory", size));
  entry.port.remark("shared allocations hold no data, so the program's numerical results are meaningless");
  return memory;
}

// Only a mapping begins on a page, which spares free() the search.
bool release_partly_shared(void* memory) {
  if (memory == nullptr || reinterpret_cast<Address>(memory) % page != 0) return false;
  auto& all = shared<PartlyShared>();
  std::unique_lock lock(all.mutex);
  const auto found = all.sizes.extract(memory);
  lock.unlock();
  return found && munmap(memory, found.mapped()) == 0;
}

}  // namespace
}  // namespace mpiemu::smpi

using namespace mpiemu;
using namespace mpiemu::smpi;

extern "C" {

void* smpi_shared_malloc(size_t size, const char* /*file*/, int /*line*/) {
  const Entry entry;
  entry.port.note(port::Folding{});
  return announced(entry, folding::Arena::of_this_process().allocate(std::max<size_t>(size, 1), 1), size);
}

// Messages copy all of it, so what is private arrives.
void* smpi_shared_malloc_partial(size_t size, const size_t* offsets, int blocks) {
  const Entry entry;
  for (int at = 0; at < 2 * blocks; ++at) {
    if (offsets[at] > size || (at > 0 && offsets[at] < offsets[at - 1]))
      entry.port.fail(1, fmt::format("the offsets of shared blocks must ascend, and not pass the size of {}", size));
  }
  size = std::max<size_t>(size, 1);
  void* const mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  const auto start = reinterpret_cast<Address>(announced(entry, mapped == MAP_FAILED ? nullptr : mapped, size));
  for (int at = 0; at < 2 * blocks; at += 2)
    folding::Arena::of_this_process().fold(start + (offsets[at] + page - 1) / page * page,
                                           start + offsets[at + 1] / page * page);
  auto& all = shared<PartlyShared>();
  const std::scoped_lock lock(all.mutex);
  all.sizes[mapped] = size;
  return mapped;
}

void smpi_shared_free(void* memory) {
  if (folding::covers(reinterpret_cast<Address>(memory))) return folding::Arena::of_this_process().release(memory);
  if (!release_partly_shared(memory)) free(memory);
}
// NOLINTNEXTLINE(bugprone-reserved-identifier): smpicc has the linker send the program's free() here
void __wrap_free(void* memory) { smpi_shared_free(memory); }

int smpi_shared_known_call(const char* function, const char* input) {
  const Entry entry;
  return static_cast<int>(shared<Calls>().count({function, input}));
}
void* smpi_shared_get_call(const char* function, const char* input) {
  const Entry entry;
  return shared<Calls>()[{function, input}];
}
void* smpi_shared_set_call(const char* function, const char* input, void* result) {
  const Entry entry;
  return shared<Calls>()[{function, input}] = result;
}
}
