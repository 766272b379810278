#pragma once

#include <cstddef>

#include "host/fiber/private_ranges.hpp"

namespace mpiemu::host::fiber {

// A copy of some ranges of memory for each rank. One rank's is in place, and the others are parked.
// Small ranges change places by copying, and large ones by moving their pages.
class Images {
 public:
  // What the ranges hold now is what every rank starts with. Throws Error.
  Images(std::vector<Range> ranges, int ranks);

  void put_in_place(int rank) {
    if (rank != in_place_) exchange(rank);
  }

  // Where a rank's bytes are at present.
  std::byte* locate(int rank, Address address) const {
    const Area* area = rank == in_place_ ? nullptr : area_of(address);
    return area == nullptr ? reinterpret_cast<std::byte*>(address) : area->parked(rank) + (address - area->range.begin);
  }
  bool contains(Address address) const { return area_of(address) != nullptr; }

 private:
  struct Area {
    Range range;
    Range pages;  // the whole pages that move; empty in a small area
    std::byte* first_parked = nullptr;
    Bytes stride = 0;
    std::vector<std::byte> initial;

    std::byte* parked(int rank) const { return first_parked + rank * stride; }
  };

  const Area* area_of(Address address) const {
    for (const Area& area : areas_) {
      if (address < area.range.end) return address >= area.range.begin ? &area : nullptr;
    }
    return nullptr;
  }
  void exchange(int rank);
  void exchange_large(const Area& area, int rank) const;

  std::vector<Area> areas_;  // in order of address
  std::vector<bool> started_;
  int in_place_ = 0;
};

}  // namespace mpiemu::host::fiber
