#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "base/units.hpp"

// What translated code writes down as it runs: a word for each access, with its kind in the top byte.
namespace mpiemu::compute::sampler {

using Word = std::uint64_t;

inline constexpr Bytes line_size = 64;

namespace kind {
inline constexpr unsigned reads = 1;
inline constexpr unsigned writes = 2;
inline constexpr unsigned repeats = 4;  // a string instruction; its count follows
inline constexpr unsigned gathers = 8;  // or scatters; a Gather follows
inline constexpr unsigned bypasses_caches = 16;
inline constexpr unsigned size_shift = 5;  // to the logarithm of an element's bytes
}  // namespace kind

struct Gather {
  std::uint8_t count;
  std::uint8_t index_size;
  std::uint8_t scale;
  alignas(Word) std::array<std::byte, 64> indices;
};

// Calls `visit(address, kind)` for each access, and for each line of a string.
template <typename Visit>
void for_each_access(std::span<const Word> words, Visit visit) {
  for (const Word* at = words.data(); at != words.data() + words.size();) {
    const unsigned how = *at >> 56;
    const Address address = *at++ << 8 >> 8;
    if ((how & (kind::repeats | kind::gathers)) == 0) [[likely]] {
      visit(address, how);
    } else if ((how & kind::repeats) != 0) {
      constexpr Word longest = Word{1} << 32;
      const Word bytes = std::min(*at++, longest) << (how >> kind::size_shift);
      for (Word offset = 0; offset < bytes; offset += line_size) visit(address + offset, how);
    } else {
      const auto& gather = *reinterpret_cast<const Gather*>(at);
      for (std::size_t element = 0; element < gather.count; ++element) {
        std::int64_t index = 0;
        std::memcpy(&index, &gather.indices[element * gather.index_size], gather.index_size);
        visit(address + (gather.index_size == 4 ? static_cast<std::int32_t>(index) : index) * gather.scale, how);
      }
      at += sizeof gather / sizeof(Word);
    }
  }
}

}  // namespace mpiemu::compute::sampler
