#pragma once

#include "transport/protocols/ob1/fast_boxes.hpp"
#include "transport/settings.hpp"

namespace mpiemu::transport::ob1 {

// The sizes of ob1's headers.
namespace header {
inline constexpr Bytes match = 14;
inline constexpr Bytes rendezvous = 32;
inline constexpr Bytes get = 48;
inline constexpr Bytes fragment = 32;
inline constexpr Bytes ack = 40;
inline constexpr Bytes put = 56;
inline constexpr Bytes fin = 24;
inline constexpr Bytes largest = put;
}  // namespace header

// The transport below ob1, as the platform and the MCA parameters set it up.
struct Btl {
  enum class Kind : std::uint8_t { vader, tcp, self };
  enum class SingleCopy : std::uint8_t { cma, xpmem, knem, emulated, none };

  explicit Btl(Settings& settings);

  bool can_get() const { return kind == Kind::self || (kind == Kind::vader && single_copy < SingleCopy::emulated); }

  Kind kind;
  SingleCopy single_copy;
  Bytes largest_eager = 0;   // of payload, and so are the next two
  Bytes first_fragment = 0;  // travels with a rendezvous header
  Bytes fragment = 0;
  Time single_copy_setup;
  Time fifo_overhead;
  FastBoxes::Limits fast_boxes;
};

}  // namespace mpiemu::transport::ob1
