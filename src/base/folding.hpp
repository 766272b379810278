#pragma once

#include "base/units.hpp"

// With --fold-memory every rank's large allocations, and otherwise those that it asks to share, lie in one range of
// addresses, which shows the same few pages over and over.
namespace mpiemu::folding {

inline constexpr const char* size_variable = "MPIEMU_FOLD_SIZE";
inline constexpr const char* file_variable = "MPIEMU_FOLD_FILE";

// Far from where Linux puts anything by itself.
inline constexpr Address first_address = Address{1} << 45;
inline constexpr Bytes block_size = Bytes{16} << 20;
// Each block takes one of the 65,530 mappings that a process may have.
inline constexpr Bytes room = 32768 * block_size;
inline constexpr Bytes least_size = Bytes{64} << 10;

constexpr bool covers(Address address) { return address - first_address < static_cast<Address>(room); }

}  // namespace mpiemu::folding
