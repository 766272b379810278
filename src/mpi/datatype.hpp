#pragma once

#include <mpi.h>

#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "port/commands.hpp"

namespace mpiemu::mpi {

struct Datatype;
using Type = std::shared_ptr<const Datatype>;

// Where data lies in memory. It keeps the shape in which it was built, so its size does not grow with its counts.
struct Datatype {
  // `repeats` blocks of `count` items of a type, `stride` bytes apart.
  struct Piece {
    Type type;
    Bytes offset = 0;
    Count count = 1;
    Count repeats = 1;
    Bytes stride = 0;
  };
  // How it was made, for MPI_Type_get_contents.
  struct Recipe {
    int combiner = MPI_COMBINER_NAMED;
    std::vector<Count> integers;
    std::vector<MPI_Aint> addresses;
    std::vector<Count> large_counts;
    std::vector<Type> types;
  };

  // Works out its size and bounds.
  static Datatype of(std::vector<Piece> pieces, bool pads_to_alignment = false);
  void resize(Bytes lower_bound, Bytes new_extent);

  Bytes extent() const { return upper - lower; }
  // Whether that many items are one run of bytes, from `first_byte`.
  bool is_contiguous(Count count) const { return size == 0 || (is_one_run && (count <= 1 || extent() == size)); }

  void pack(const void* items, Count count, std::byte* packed) const;
  // Stops after `bytes`, which may be inside an item.
  void unpack(const std::byte* packed, Bytes bytes, void* items, Count count) const;
  // The basic elements in that many packed bytes; nothing if they end inside one.
  std::optional<Count> elements_in(Bytes bytes) const;
  Bytes bytes_of(Count basic_elements) const;
  // Where the first `bytes` of that many items lie.
  std::vector<port::Segment> runs(Count count, Bytes bytes) const;
  // Visits each row of basic elements: their type, their place and their number.
  void for_each_basic(Address items, Count count,
                      const std::function<void(const Datatype&, Address, Count)>& visit) const;

  std::vector<Piece> pieces;  // none in a basic type
  Bytes size = 0;
  Count elements = 0;
  Bytes lower = 0;
  Bytes upper = 0;
  Bytes first_byte = 0;
  Bytes end_byte = 0;
  Bytes alignment = 1;
  bool lower_is_set = false;  // by resizing, or by MPI_LB and MPI_UB
  bool upper_is_set = false;
  bool is_one_run = true;
  std::optional<port::Element> element;  // if MPI's own operations can combine it

  MPI_Datatype predefined = MPI_DATATYPE_NULL;
  std::string_view predefined_name;
  Recipe recipe;
};

// Null if the handle is none of MPI's own. All ranks share these.
const Type* predefined_type(MPI_Datatype handle);

}  // namespace mpiemu::mpi
