#include "host/fiber/images.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/error.hpp"

namespace mpiemu::host::fiber {
namespace {

// Here copying out and in takes about as long as the system calls that move pages.
constexpr Bytes largest_copied = 128 << 10;
// Parked at the same offset within this, pages move a whole page table at a time.
constexpr Address table_span = 2 << 20;

void check(const void* result) {
  if (result == MAP_FAILED) throw Error("cannot give each rank its own global variables: {}", std::strerror(errno));
}

std::byte* reserve(void* at, Bytes size) {
  void* const memory = mmap(at, size, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at == nullptr ? 0 : MAP_FIXED), -1, 0);
  check(memory);
  return static_cast<std::byte*>(memory);
}

void move_pages(std::byte* from, std::byte* to, Bytes size) {
  check(mremap(from, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, to));
}

std::byte* at(Address address) { return reinterpret_cast<std::byte*>(address); }

}  // namespace

Images::Images(std::vector<Range> ranges, int ranks) : started_(ranks) {
  std::ranges::sort(ranges, {}, &Range::begin);
  started_[0] = true;
  Bytes small_total = 0;
  for (const Range& range : ranges) small_total += range.size() <= largest_copied ? (range.size() + 15) / 16 * 16 : 0;
  std::byte* next_small = reserve(nullptr, small_total * ranks + 1);

  const auto page = static_cast<Address>(sysconf(_SC_PAGESIZE));
  for (const Range& range : ranges) {
    Area& area = areas_.emplace_back(Area{.range = range, .initial = {at(range.begin), at(range.zeros)}});
    if (range.size() <= largest_copied || ranks == 1) {
      area.first_parked = next_small;
      area.stride = small_total;
      next_small += ranks == 1 ? 0 : (range.size() + 15) / 16 * 16;
      continue;
    }
    area.pages = {(range.begin + page - 1) / page * page, range.end / page * page};
    area.stride = static_cast<Bytes>((range.size() / table_span + 2) * table_span);
    std::byte* const memory = reserve(nullptr, area.stride * (ranks + 1));
    madvise(memory, area.stride * (ranks + 1), MADV_NOHUGEPAGE);
    area.first_parked = memory + (range.begin - reinterpret_cast<Address>(memory)) % table_span;
    // The loader made these pages of two mappings, and only one can be moved at a time.
    madvise(reserve(at(area.pages.begin), area.pages.size()), area.pages.size(), MADV_NOHUGEPAGE);
    std::ranges::copy(area.initial, at(range.begin));
  }
}

void Images::exchange(int rank) {
  const bool is_new = !started_[rank];
  started_[rank] = true;
  for (const Area& area : areas_) {
    if (is_new) std::ranges::copy(area.initial, area.parked(rank));
    if (area.pages.size() > 0) {
      exchange_large(area, rank);
      continue;
    }
    std::memcpy(area.parked(in_place_), at(area.range.begin), area.range.size());
    std::memcpy(at(area.range.begin), area.parked(rank), area.range.size());
  }
  in_place_ = rank;
}

void Images::exchange_large(const Area& area, int rank) const {
  const auto parked = [&](int whose, Address address) { return area.parked(whose) + (address - area.range.begin); };
  for (const Range& edge : {Range{area.range.begin, area.pages.begin}, Range{area.pages.end, area.range.end}}) {
    std::memcpy(parked(in_place_, edge.begin), at(edge.begin), edge.size());
    std::memcpy(at(edge.begin), parked(rank, edge.begin), edge.size());
  }
  move_pages(at(area.pages.begin), parked(in_place_, area.pages.begin), area.pages.size());
  move_pages(parked(rank, area.pages.begin), at(area.pages.begin), area.pages.size());
  reserve(parked(rank, area.pages.begin), area.pages.size());  // or malloc might settle in the gap
}

}  // namespace mpiemu::host::fiber
