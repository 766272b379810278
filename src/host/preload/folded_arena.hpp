#pragma once

#include <map>
#include <mutex>

#include "base/folding.hpp"
#include "port/port.hpp"

namespace mpiemu::folding {

// Of the fiber or the process, if there is one.
const port::Port* current_rank();

// A rank's allocations lie apart, but those of different ranks have the same addresses, and so share page tables too.
class Arena {
 public:
  static Arena& of_this_process();

  // Null, with errno set, if there is no room.
  void* allocate(std::size_t size, std::size_t alignment);
  std::size_t size_of(void* memory);
  void release(void* memory);
  // Shows the same pages in place of whole ones of the caller's own, as far as the process may have more mappings.
  void fold(Address first, Address end);

 private:
  bool open_file();
  bool map_up_to(Address end);

  std::mutex mutex_;
  int file_ = -1;
  Address mapped_ = first_address;
  std::map<const port::Port*, std::map<Address, std::size_t>> sizes_;
};

}  // namespace mpiemu::folding
