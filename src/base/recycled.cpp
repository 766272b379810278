#include "base/recycled.hpp"

#include <utility>

namespace mpiemu {

std::array<Recycled::Block*, Recycled::largest / Recycled::granule + 1> Recycled::free_lists{};

void* Recycled::carve(std::size_t size) {
  constexpr std::size_t slab_size = 256 << 10;
  static std::byte* next = nullptr;
  static std::size_t left = 0;
  if (left < size) {
    next = static_cast<std::byte*>(::operator new(slab_size, std::align_val_t{granule}));
    left = slab_size;
  }
  left -= size;
  return std::exchange(next, next + size);
}

}  // namespace mpiemu
