#pragma once

#include "mpi/operation.hpp"

namespace mpiemu::mpi {

// Sets how a call combines packed items of a type. Throws MpiError if the operation is not defined on it.
void set_reduction(Rank& self, MPI_Op op, MPI_Datatype datatype, Staging& staging);

}  // namespace mpiemu::mpi
