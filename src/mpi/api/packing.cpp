#include "mpi/api.h"

namespace mpiemu::mpi::api {
namespace {

// Moves the position on, and returns where it was.
Bytes advance(Tally position, Bytes size, Bytes bytes) {
  const Bytes before = position.get();
  if (before < 0 || before + bytes > size) {
    throw MpiError(MPI_ERR_TRUNCATE, "{} bytes at position {} do not fit in a buffer of {}", bytes, before, size);
  }
  position.set(before + bytes);
  return before;
}

void spend_on_packing(Rank& self, Bytes bytes, bool is_plain_copy) {
  self.port.spend({is_plain_copy ? port::LocalWork::Kind::copy : port::LocalWork::Kind::pack, bytes});
}

Bytes external_size(const char* name, Count count, const Datatype& type) {
  if (std::string_view(&out(name)) != "external32")
    throw MpiError(MPI_ERR_UNSUPPORTED_DATAREP, "the representation must be external32, not '{}'", name);
  return not_negative(count, "the count") * external32.size_of(type);
}

}  // namespace

void Pack(Rank& self, const void* input, Count count, MPI_Datatype type, void* packed, Count size, Tally position,
          MPI_Comm comm) {
  self.comm(comm);
  const Items items(self, input, count, type);
  (*items.type)->pack(input, count, static_cast<std::byte*>(packed) + advance(position, size, items.bytes()));
  spend_on_packing(self, items.bytes(), (*items.type)->is_contiguous(count));
}

void Unpack(Rank& self, const void* packed, Count size, Tally position, void* output, Count count, MPI_Datatype type,
            MPI_Comm comm) {
  self.comm(comm);
  const Items items(self, output, count, type);
  const Bytes offset = advance(position, size, items.bytes());
  (*items.type)->unpack(static_cast<const std::byte*>(packed) + offset, items.bytes(), output, count);
  spend_on_packing(self, items.bytes(), (*items.type)->is_contiguous(count));
}

void Pack_size(Rank& self, Count count, MPI_Datatype type, MPI_Comm comm, Tally size) {
  self.comm(comm);
  size.set(not_negative(count, "the count") * self.type(type)->size);
}

void Pack_external(Rank& self, const char* name, const void* input, Count count, MPI_Datatype type, void* packed,
                   MPI_Aint size, MPI_Aint* position) {
  const Datatype& layout = **Items(self, input, count, type).type;
  const Bytes offset = advance(position, size, external_size(name, count, layout));
  external32.write(input, count, layout, type, static_cast<std::byte*>(packed) + offset);
  spend_on_packing(self, count * layout.size, false);
}

void Unpack_external(Rank& self, const char* name, const void* packed, MPI_Aint size, MPI_Aint* position, void* output,
                     Count count, MPI_Datatype type) {
  const Datatype& layout = **Items(self, output, count, type).type;
  const Bytes offset = advance(position, size, external_size(name, count, layout));
  external32.read(static_cast<const std::byte*>(packed) + offset, output, count, layout, type);
  spend_on_packing(self, count * layout.size, false);
}

void Pack_external_size(Rank& self, const char* name, Count count, MPI_Datatype type, MPI_Aint* size) {
  out(size) = external_size(name, count, *self.type(type));
}

}  // namespace mpiemu::mpi::api
