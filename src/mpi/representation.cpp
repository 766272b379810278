#include "mpi/representation.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "mpi/error.hpp"

namespace mpiemu::mpi {
namespace {

using port::Element;

// external32 is big-endian, with a `long` of 4 bytes, a wide character of 2, and IEEE's format for `long double`.
struct ExternalForm {
  explicit ExternalForm(const Datatype& basic)
      : parts(basic.size / basic.alignment),
        native(basic.alignment),
        is_extended(basic.element == Element::long_double || basic.element == Element::complex_long_double),
        is_signed(basic.predefined == MPI_LONG) {
    const bool is_long = basic.predefined == MPI_LONG || basic.predefined == MPI_UNSIGNED_LONG;
    external = is_long ? 4 : (basic.predefined == MPI_WCHAR ? 2 : native);
  }

  Count parts;  // two in a complex number
  Bytes native;
  Bytes external;
  bool is_extended;
  bool is_signed;
};

template <typename From, typename To>
void convert(std::byte* number) {
  From from;
  std::memcpy(&from, number, sizeof from);
  const auto to = static_cast<To>(from);
  std::memcpy(number, &to, sizeof to);
}

// Calls `visit(form, place)` for each number.
template <typename Visit>
void for_each_number(const Datatype& type, const void* items, Count count, Visit visit) {
  type.for_each_basic(reinterpret_cast<Address>(items), count, [&](const Datatype& basic, Address first, Count many) {
    const ExternalForm form(basic);
    for (Count at = 0; at < many * form.parts; ++at)
      visit(form, reinterpret_cast<std::byte*>(first + at * form.native));
  });
}

// Returns false if there is no function, which stands for no conversion.
bool call(const Representation::Conversion& conversion, const void* items, MPI_Datatype handle, Count elements,
          const std::byte* data, void* state) {
  const auto invoke = [&]<typename Size>(int (*function)(void*, MPI_Datatype, Size, void*, MPI_Offset, void*)) {
    if (function == nullptr) return false;
    const int code =
        function(const_cast<void*>(items), handle, static_cast<Size>(elements), const_cast<std::byte*>(data), 0, state);
    if (code != MPI_SUCCESS) throw MpiError(MPI_ERR_CONVERSION, "the conversion function returned {}", code);
    return true;
  };
  return std::visit(invoke, conversion);
}

}  // namespace

Bytes Representation::size_of(const Datatype& type) const {
  if (type.size == 0 || (!is_external32 && extent == nullptr)) return type.size;
  MPI_Aint bytes = 0;
  for (const Datatype::Piece& piece : type.pieces) bytes += piece.repeats * piece.count * size_of(*piece.type);
  if (!type.pieces.empty()) return bytes;
  if (is_external32) return ExternalForm(type).parts * ExternalForm(type).external;
  if (extent(type.predefined, &bytes, state) != MPI_SUCCESS)
    throw MpiError(MPI_ERR_CONVERSION, "the extent function failed");
  return bytes;
}

void Representation::write(const void* items, Count count, const Datatype& type, MPI_Datatype handle,
                           std::byte* data) const {
  if (!is_external32) {
    if (!call(writer, items, handle, count * type.elements, data, state)) type.pack(items, count, data);
    return;
  }
  for_each_number(type, items, count, [&](const ExternalForm& form, const std::byte* place) {
    std::array<std::byte, 16> number{};
    std::copy_n(place, form.native, number.data());
    if (form.is_extended) convert<long double, port::Float128>(number.data());
    data = std::reverse_copy(number.data(), number.data() + form.external, data);
  });
}

void Representation::read(const std::byte* data, void* items, Count count, const Datatype& type,
                          MPI_Datatype handle) const {
  if (!is_external32) {
    if (!call(reader, items, handle, count * type.elements, data, state))
      type.unpack(data, count * type.size, items, count);
    return;
  }
  for_each_number(type, items, count, [&](const ExternalForm& form, std::byte* place) {
    std::array<std::byte, 16> number{};
    std::reverse_copy(data, data + form.external, number.data());
    data += form.external;
    if (form.is_extended) convert<port::Float128, long double>(number.data());
    if (form.is_signed) convert<std::int32_t, long>(number.data());
    std::copy_n(number.data(), form.native, place);
  });
}

}  // namespace mpiemu::mpi
