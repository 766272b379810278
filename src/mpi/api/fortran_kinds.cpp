// The datatypes of Fortran's SELECTED_INT_KIND and SELECTED_REAL_KIND, as GNU Fortran has them.
#include <algorithm>
#include <array>

#include "mpi/api.h"

namespace mpiemu::mpi::api {
namespace {

struct FortranKind {
  int combiner;
  int precision;
  int range;
  MPI_Datatype type;
};

constexpr auto kinds = std::to_array<FortranKind>({{MPI_COMBINER_F90_INTEGER, 0, 2, MPI_INTEGER1},
                                                   {MPI_COMBINER_F90_INTEGER, 0, 4, MPI_INTEGER2},
                                                   {MPI_COMBINER_F90_INTEGER, 0, 9, MPI_INTEGER4},
                                                   {MPI_COMBINER_F90_INTEGER, 0, 18, MPI_INTEGER8},
                                                   {MPI_COMBINER_F90_REAL, 6, 37, MPI_REAL4},
                                                   {MPI_COMBINER_F90_REAL, 15, 307, MPI_REAL8},
                                                   {MPI_COMBINER_F90_REAL, 18, 4931, MPI_LONG_DOUBLE},
                                                   {MPI_COMBINER_F90_REAL, 33, 4931, MPI_REAL16},
                                                   {MPI_COMBINER_F90_COMPLEX, 6, 37, MPI_COMPLEX8},
                                                   {MPI_COMBINER_F90_COMPLEX, 15, 307, MPI_COMPLEX16},
                                                   {MPI_COMBINER_F90_COMPLEX, 18, 4931, MPI_C_LONG_DOUBLE_COMPLEX},
                                                   {MPI_COMBINER_F90_COMPLEX, 33, 4931, MPI_COMPLEX32}});

MPI_Datatype selected(Rank& self, int combiner, int precision, int range) {
  const auto kind = std::ranges::find_if(kinds, [&](const FortranKind& each) {
    return each.combiner == combiner && each.precision >= precision && each.range >= range;
  });
  if (kind == kinds.end()) throw MpiError(MPI_ERR_ARG, "no kind of number has that precision and range");
  const auto [entry, is_new] = self.extras().fortran_kinds.try_emplace({combiner, precision, range});
  if (!is_new) return entry->second;
  Datatype::Recipe recipe{combiner, {precision, range}};
  if (combiner == MPI_COMBINER_F90_INTEGER) recipe.integers = {range};
  entry->second = self.add_type(Datatype::of({{self.type(kind->type)}}), std::move(recipe));
  Type_commit(self, &entry->second);
  return entry->second;
}

}  // namespace

void Type_create_f90_integer(Rank& self, int range, MPI_Datatype* made) {
  out(made) = selected(self, MPI_COMBINER_F90_INTEGER, 0, range);
}

void Type_create_f90_real(Rank& self, int precision, int range, MPI_Datatype* made) {
  out(made) = selected(self, MPI_COMBINER_F90_REAL, precision, range);
}

void Type_create_f90_complex(Rank& self, int precision, int range, MPI_Datatype* made) {
  out(made) = selected(self, MPI_COMBINER_F90_COMPLEX, precision, range);
}

}  // namespace mpiemu::mpi::api
