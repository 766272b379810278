#include "mpi/datatype.hpp"

#include <algorithm>
#include <utility>

namespace mpiemu::mpi {
namespace {

// The lowest of some bounds, where those that were set count before all others.
class Bound {
 public:
  void include(Bytes value, bool is_set) {
    if (is_set != is_set_ ? is_set : !value_ || value < *value_) value_ = value;
    is_set_ |= is_set;
  }
  Bytes value() const { return value_.value_or(0); }
  bool is_set() const { return is_set_; }

 private:
  std::optional<Bytes> value_;
  bool is_set_ = false;
};

// Calls `visit(address, bytes)` for each run of bytes, in order.
template <typename Visit>
void walk(const Datatype& type, Address items, Count count, Visit& visit) {
  if (type.is_contiguous(count)) return visit(items + type.first_byte, count * type.size);
  for (Count item = 0; item < count; ++item, items += type.extent()) {
    if (type.is_one_run) {
      visit(items + type.first_byte, type.size);
      continue;
    }
    for (const Datatype::Piece& piece : type.pieces) {
      for (Count block = 0; block < piece.repeats; ++block) {
        walk(*piece.type, items + piece.offset + block * piece.stride, piece.count, visit);
      }
    }
  }
}

}  // namespace

Datatype Datatype::of(std::vector<Piece> pieces, bool pads_to_alignment) {
  std::erase_if(pieces, [](const Piece& piece) { return piece.count == 0 || piece.repeats == 0; });
  Datatype type;
  Bound lowest;
  Bound highest;  // negated, as is the end of the data
  Bound first;
  Bound end;
  for (const Piece& piece : pieces) {
    const Datatype& part = *piece.type;
    const Bytes across_items = (piece.count - 1) * part.extent();
    const Bytes across_blocks = (piece.repeats - 1) * piece.stride;
    const Bytes low = piece.offset + std::min<Bytes>(across_items, 0) + std::min<Bytes>(across_blocks, 0);
    const Bytes high = piece.offset + std::max<Bytes>(across_items, 0) + std::max<Bytes>(across_blocks, 0);
    if (part.size > 0 || part.lower_is_set || part.upper_is_set) {
      lowest.include(low + part.lower, part.lower_is_set);
      highest.include(-(high + part.upper), part.upper_is_set);
    }
    if (part.size == 0) continue;

    const bool is_run =
        part.is_contiguous(piece.count) && (piece.repeats == 1 || piece.stride == piece.count * part.size);
    type.is_one_run &= is_run && (type.size == 0 || low + part.first_byte == -end.value());
    type.element = type.size == 0 || type.element == part.element ? part.element : std::nullopt;
    first.include(low + part.first_byte, false);
    end.include(-(high + part.end_byte), false);
    type.size += piece.repeats * piece.count * part.size;
    type.elements += piece.repeats * piece.count * part.elements;
    type.alignment = std::max(type.alignment, part.alignment);
  }
  type.pieces = std::move(pieces);
  type.lower = lowest.value();
  type.upper = -highest.value();
  type.lower_is_set = lowest.is_set();
  type.upper_is_set = highest.is_set();
  type.first_byte = first.value();
  type.end_byte = -end.value();
  if (pads_to_alignment && !type.upper_is_set)
    type.upper += (type.alignment - type.extent() % type.alignment) % type.alignment;
  return type;
}

void Datatype::resize(Bytes lower_bound, Bytes new_extent) {
  lower = lower_bound;
  upper = lower_bound + new_extent;
  lower_is_set = upper_is_set = true;
}

void Datatype::pack(const void* items, Count count, std::byte* packed) const {
  auto gather = [&](Address run, Bytes bytes) {
    packed = std::copy_n(reinterpret_cast<const std::byte*>(run), bytes, packed);
  };
  walk(*this, reinterpret_cast<Address>(items), count, gather);
}

void Datatype::unpack(const std::byte* packed, Bytes bytes, void* items, Count count) const {
  if (size == 0) return;
  const std::byte* const end = packed + bytes;
  auto scatter = [&](Address run, Bytes length) {
    length = std::min(length, end - packed);
    std::copy_n(std::exchange(packed, packed + length), length, reinterpret_cast<std::byte*>(run));
  };
  walk(*this, reinterpret_cast<Address>(items), std::min(count, (bytes + size - 1) / size), scatter);
}

std::optional<Count> Datatype::elements_in(Bytes bytes) const {
  if (size == 0) return 0;
  Count whole = bytes / size * elements;
  bytes %= size;
  for (const Piece& piece : pieces) {
    const Bytes taken = std::min(bytes, piece.repeats * piece.count * piece.type->size);
    const std::optional<Count> within = piece.type->elements_in(taken);
    if (!within) return std::nullopt;
    whole += *within;
    bytes -= taken;
  }
  return bytes == 0 ? std::optional(whole) : std::nullopt;
}

Bytes Datatype::bytes_of(Count basic_elements) const {
  if (elements == 0) return 0;
  Bytes bytes = basic_elements / elements * size;
  basic_elements %= elements;
  for (const Piece& piece : pieces) {
    const Count taken = std::min(basic_elements, piece.repeats * piece.count * piece.type->elements);
    bytes += piece.type->bytes_of(taken);
    basic_elements -= taken;
  }
  return bytes;
}

std::vector<port::Segment> Datatype::runs(Count count, Bytes bytes) const {
  std::vector<port::Segment> found;
  auto note = [&](Address run, Bytes length) {
    const auto offset = static_cast<Bytes>(run);
    length = std::min(length, bytes);
    bytes -= length;
    if (length == 0) return;
    if (found.empty() || found.back().offset + found.back().size != offset) found.push_back({offset, 0});
    found.back().size += length;
  };
  walk(*this, 0, count, note);
  return found;
}

void Datatype::for_each_basic(Address items, Count count,
                              const std::function<void(const Datatype&, Address, Count)>& visit) const {
  if (size == 0) return;
  if (pieces.empty()) return visit(*this, items, count);
  for (Count item = 0; item < count; ++item, items += extent()) {
    for (const Piece& piece : pieces) {
      for (Count block = 0; block < piece.repeats; ++block)
        piece.type->for_each_basic(items + piece.offset + block * piece.stride, piece.count, visit);
    }
  }
}

}  // namespace mpiemu::mpi
