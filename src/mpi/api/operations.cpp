#include "mpi/api.h"
#include "mpi/reductions.hpp"

namespace mpiemu::mpi::api {

void Op_create(Rank& self, MPI_User_function* function, int commutes, MPI_Op* op) {
  if (function == nullptr) throw MpiError(MPI_ERR_ARG, "the function is null");
  out(op) = self.extras().operations.add(std::make_shared<UserOp>(UserOp{function, commutes != 0}));
}

void Op_create_c(Rank& self, MPI_User_function_c* function, int commutes, MPI_Op* op) {
  if (function == nullptr) throw MpiError(MPI_ERR_ARG, "the function is null");
  out(op) = self.extras().operations.add(std::make_shared<UserOp>(UserOp{function, commutes != 0}));
}

void Op_free(Rank& self, MPI_Op* op) { self.extras().operations.take(out(op)); }

void Op_commutative(Rank& self, MPI_Op op, int* commutes) {
  const bool is_predefined = op >= MPI_MAX && op <= MPI_NO_OP;
  out(commutes) = is_predefined || self.extras().operations[op]->commutative ? 1 : 0;
}

void Reduce_local(Rank& self, const void* input, void* output, Count count, MPI_Datatype datatype, MPI_Op op) {
  const Items left(self, input, count, datatype);
  const Items right(self, output, count, datatype);
  Staging staging;
  set_reduction(self, op, datatype, staging);
  const Bytes bytes = left.bytes();
  if (bytes == 0) return;
  const Datatype& type = **left.type;
  std::byte* const in = staging.allocate(bytes);
  std::byte* const inout = staging.allocate(bytes);
  type.pack(input, count, in);
  type.pack(output, count, inout);
  // A user's function is the program's own code, and is timed as that.
  const bool is_users = staging.call.reduction.user_function != nullptr;
  is_users ? self.port.leave() : self.port.spend({port::LocalWork::Kind::reduce, bytes});
  port::apply(staging.call.reduction, in, inout, bytes);
  if (is_users) self.port.enter(FunctionId::none, nullptr);
  type.unpack(inout, bytes, output, right.count);
}

}  // namespace mpiemu::mpi::api
