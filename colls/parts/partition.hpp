#pragma once

#include "colls/steps.hpp"

namespace mpiemu::colls {

// A buffer cut into a given number of parts of whole elements. The first parts get what is left over.
class Parts {
 public:
  Parts(Buffer whole, Bytes element_size, Count number)
      : whole_(whole), unit_(element_size), each_(whole.size / unit_ / number), longer_(whole.size / unit_ % number) {}

  Buffer operator[](Count part) const {
    const bool is_longer = part < longer_;
    return whole_.slice((part * each_ + (is_longer ? part : longer_)) * unit_, (each_ + (is_longer ? 1 : 0)) * unit_);
  }

 private:
  Buffer whole_;
  Bytes unit_;
  Count each_;
  Count longer_;
};

// A buffer cut into segments of a given length. The last is shorter, and any beyond it are empty.
class Segments {
 public:
  Segments(Buffer whole, Bytes length) : whole_(whole), length_(length) {}

  Count size() const { return length_ == 0 ? 0 : (whole_.size + length_ - 1) / length_; }
  Buffer operator[](Count segment) const { return range(segment, 1); }
  Buffer range(Count first, Count number) const {
    const auto clipped = [&](Count segment) {
      return segment * length_ < whole_.size ? segment * length_ : whole_.size;
    };
    return whole_.slice(clipped(first), clipped(first + number) - clipped(first));
  }

 private:
  Buffer whole_;
  Bytes length_;
};

// The nearest whole number of elements to `segsize`. One below an element, or above the message, leaves that whole.
constexpr Bytes segment_length(Bytes message, Bytes element_size, Bytes segsize) {
  if (segsize < element_size || segsize >= message) return message;
  return (segsize / element_size + (segsize % element_size > element_size / 2 ? 1 : 0)) * element_size;
}

}  // namespace mpiemu::colls
