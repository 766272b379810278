#include <algorithm>
#include <limits>

#include "mpi/api.h"

namespace mpiemu::mpi::api {
namespace {

int as_int(Bytes bytes) { return bytes <= std::numeric_limits<int>::max() ? static_cast<int>(bytes) : MPI_UNDEFINED; }

// Moves the position past the items, and returns where it was.
int advance(int* position, int size, const Items& items) {
  if (out(position) < 0 || *position + items.bytes() > size) {
    throw MpiError(MPI_ERR_TRUNCATE, "{} bytes at position {} do not fit in a buffer of {}", items.bytes(), *position,
                   size);
  }
  return std::exchange(*position, *position + static_cast<int>(items.bytes()));
}

}  // namespace

void Type_size(Rank& self, MPI_Datatype type, int* size) { out(size) = as_int(self.type(type)->size); }
void Type_size_x(Rank& self, MPI_Datatype type, MPI_Count* size) { out(size) = self.type(type)->size; }
void Type_extent(Rank& self, MPI_Datatype type, MPI_Aint* extent) { out(extent) = self.type(type)->extent(); }
void Type_lb(Rank& self, MPI_Datatype type, MPI_Aint* lower) { out(lower) = self.type(type)->lower; }
void Type_ub(Rank& self, MPI_Datatype type, MPI_Aint* upper) { out(upper) = self.type(type)->upper; }

void Type_get_extent(Rank& self, MPI_Datatype type, MPI_Aint* lower, MPI_Aint* extent) {
  Type_lb(self, type, lower);
  Type_extent(self, type, extent);
}

void Type_get_true_extent(Rank& self, MPI_Datatype type, MPI_Aint* lower, MPI_Aint* extent) {
  const Bytes first = out(lower) = self.type(type)->first_byte;
  out(extent) = self.type(type)->end_byte - first;
}

void Type_get_envelope(Rank& self, MPI_Datatype type, int* integers, int* addresses, int* types, int* combiner) {
  const Datatype::Recipe& recipe = self.type(type)->recipe;
  out(integers) = static_cast<int>(recipe.integers.size());
  out(addresses) = static_cast<int>(recipe.addresses.size());
  out(types) = static_cast<int>(recipe.types.size());
  out(combiner) = recipe.combiner;
}

void Type_get_contents(Rank& self, MPI_Datatype type, int most_integers, int most_addresses, int most_types,
                       int integers[], MPI_Aint addresses[], MPI_Datatype types[]) {
  const Datatype::Recipe& recipe = self.type(type)->recipe;
  if (recipe.combiner == MPI_COMBINER_NAMED) throw MpiError(MPI_ERR_TYPE, "a predefined datatype has no contents");
  if (most_integers < std::ssize(recipe.integers) || most_addresses < std::ssize(recipe.addresses) ||
      most_types < std::ssize(recipe.types)) {
    throw MpiError(MPI_ERR_ARG, "an array is too short for the contents");
  }
  std::ranges::copy(recipe.integers, integers);
  std::ranges::copy(recipe.addresses, addresses);
  std::ranges::transform(recipe.types, types, [&](const Type& part) {
    return part->predefined != MPI_DATATYPE_NULL
               ? part->predefined
               : self.types.add(std::make_shared<DerivedType>(DerivedType{part, true}));
  });
}

void Type_get_name(Rank& self, MPI_Datatype type, char* name, int* length) {
  const std::string_view predefined = self.type(type)->predefined_name;
  copy_text(self.extras().type_labels[type].name.value_or(std::string(predefined)), name, MPI_MAX_OBJECT_NAME, length);
}

void Type_set_name(Rank& self, MPI_Datatype type, const char* name) {
  self.type(type);
  self.extras().type_labels[type].name = &out(name);
}

void Type_match_size(Rank& self, int type_class, int size, MPI_Datatype* match) {
  constexpr std::pair<int, MPI_Datatype> candidates[] = {
      {MPI_TYPECLASS_INTEGER, MPI_INTEGER1},  {MPI_TYPECLASS_INTEGER, MPI_INTEGER2},
      {MPI_TYPECLASS_INTEGER, MPI_INTEGER4},  {MPI_TYPECLASS_INTEGER, MPI_INTEGER8},
      {MPI_TYPECLASS_REAL, MPI_REAL4},        {MPI_TYPECLASS_REAL, MPI_REAL8},
      {MPI_TYPECLASS_REAL, MPI_REAL16},       {MPI_TYPECLASS_COMPLEX, MPI_COMPLEX8},
      {MPI_TYPECLASS_COMPLEX, MPI_COMPLEX16}, {MPI_TYPECLASS_COMPLEX, MPI_COMPLEX32}};
  for (const auto& [its_class, type] : candidates) {
    if (its_class != type_class || self.type(type)->size != size) continue;
    out(match) = type;
    return;
  }
  throw MpiError(MPI_ERR_ARG, "no datatype of class {} has {} bytes", type_class, size);
}

void Get_address(Rank&, const void* location, MPI_Aint* address) {
  out(address) = reinterpret_cast<MPI_Aint>(location);
}
MPI_Aint Aint_add(Rank&, MPI_Aint base, MPI_Aint offset) { return base + offset; }
MPI_Aint Aint_diff(Rank&, MPI_Aint first, MPI_Aint second) { return first - second; }

void Pack(Rank& self, const void* input, int count, MPI_Datatype type, void* packed, int size, int* position,
          MPI_Comm comm) {
  self.comm(comm);
  const Items items(self, input, count, type);
  (*items.type)->pack(input, count, static_cast<std::byte*>(packed) + advance(position, size, items));
}

void Unpack(Rank& self, const void* packed, int size, int* position, void* output, int count, MPI_Datatype type,
            MPI_Comm comm) {
  self.comm(comm);
  const Items items(self, output, count, type);
  (*items.type)
      ->unpack(static_cast<const std::byte*>(packed) + advance(position, size, items), items.bytes(), output, count);
}

void Pack_size(Rank& self, int count, MPI_Datatype type, MPI_Comm comm, int* size) {
  self.comm(comm);
  out(size) = as_int(not_negative(count, "the count") * self.type(type)->size);
}

}  // namespace mpiemu::mpi::api
