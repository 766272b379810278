// The operations on windows.
#include "mpi/api.h"
#include "mpi/reductions.hpp"
#include "mpi/window.hpp"

namespace mpiemu::mpi::api {
namespace {

using Kind = Window::Kind;

struct Target {
  int rank;
  MPI_Aint displacement;
  Count count;
  MPI_Datatype type;
  MPI_Win window;
};

// With a request, the program can also wait for this operation alone.
void access(Rank& self, std::optional<Items> data, std::optional<Items> result, MPI_Op op, const Target& target,
            MPI_Request* request = nullptr) {
  Window& window = self.window(target.window);
  if (target.rank == MPI_PROC_NULL) return request != nullptr ? begin(self, {}, request) : void();
  const Datatype& type = *self.committed_type(target.type);
  const Bytes room = not_negative(target.count, "the target's count") * type.size;
  const Bytes bytes = data ? data->bytes() : room;
  if (bytes > room || (result && result->bytes() < bytes)) {
    throw MpiError(MPI_ERR_TRUNCATE, "{} bytes do not fit in {}", bytes, bytes > room ? room : result->bytes());
  }
  auto staging = std::make_unique<Staging>();
  port::Access asked{.target = target.rank,
                     .kind = op == MPI_NO_OP ? Kind::read : (op == MPI_REPLACE ? Kind::replace : Kind::combine),
                     .displacement = target.displacement,
                     .bytes = bytes,
                     .packed = data && !data->is_contiguous()};
  if (asked.kind == Kind::combine) {
    set_reduction(self, op, target.type, *staging);
    if (staging->call.arguments.user_operation) throw MpiError(MPI_ERR_OP, "a window takes only MPI's own operations");
    asked.built_in = staging->call.reduction.built_in;
    asked.element = staging->call.reduction.element;
  }
  if (data) asked.data = reinterpret_cast<Address>(staging->stage(*data, Use::read));
  if (result)
    asked.result =
        reinterpret_cast<Address>(staging->stage(*result, result->bytes() > bytes ? Use::both : Use::written));
  std::shared_ptr<Operation> operation = window.start(asked, type.runs(target.count, bytes), std::move(staging));
  if (request != nullptr) *request = self.requests.add(std::move(operation));
}

}  // namespace

void Put(Rank& self, const void* data, Count count, MPI_Datatype type, int rank, MPI_Aint displacement,
         Count target_count, MPI_Datatype target_type, MPI_Win window) {
  Accumulate(self, data, count, type, rank, displacement, target_count, target_type, MPI_REPLACE, window);
}

void Rput(Rank& self, const void* data, Count count, MPI_Datatype type, int rank, MPI_Aint displacement,
          Count target_count, MPI_Datatype target_type, MPI_Win window, MPI_Request* request) {
  Raccumulate(self, data, count, type, rank, displacement, target_count, target_type, MPI_REPLACE, window, request);
}

void Get(Rank& self, void* result, Count count, MPI_Datatype type, int rank, MPI_Aint displacement, Count target_count,
         MPI_Datatype target_type, MPI_Win window) {
  Rget(self, result, count, type, rank, displacement, target_count, target_type, window, nullptr);
}

void Rget(Rank& self, void* result, Count count, MPI_Datatype type, int rank, MPI_Aint displacement, Count target_count,
          MPI_Datatype target_type, MPI_Win window, MPI_Request* request) {
  access(self, {}, Items(self, result, count, type), MPI_NO_OP, {rank, displacement, target_count, target_type, window},
         request);
}

void Accumulate(Rank& self, const void* data, Count count, MPI_Datatype type, int rank, MPI_Aint displacement,
                Count target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win window) {
  Raccumulate(self, data, count, type, rank, displacement, target_count, target_type, op, window, nullptr);
}

void Raccumulate(Rank& self, const void* data, Count count, MPI_Datatype type, int rank, MPI_Aint displacement,
                 Count target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win window, MPI_Request* request) {
  access(self, Items(self, data, count, type), {}, op, {rank, displacement, target_count, target_type, window},
         request);
}

void Get_accumulate(Rank& self, const void* data, Count count, MPI_Datatype type, void* result, Count result_count,
                    MPI_Datatype result_type, int rank, MPI_Aint displacement, Count target_count,
                    MPI_Datatype target_type, MPI_Op op, MPI_Win window) {
  Rget_accumulate(self, data, count, type, result, result_count, result_type, rank, displacement, target_count,
                  target_type, op, window, nullptr);
}

void Rget_accumulate(Rank& self, const void* data, Count count, MPI_Datatype type, void* result, Count result_count,
                     MPI_Datatype result_type, int rank, MPI_Aint displacement, Count target_count,
                     MPI_Datatype target_type, MPI_Op op, MPI_Win window, MPI_Request* request) {
  access(self, op == MPI_NO_OP ? std::nullopt : std::optional(Items(self, data, count, type)),
         Items(self, result, result_count, result_type), op, {rank, displacement, target_count, target_type, window},
         request);
}

void Fetch_and_op(Rank& self, const void* data, void* result, MPI_Datatype type, int rank, MPI_Aint displacement,
                  MPI_Op op, MPI_Win window) {
  Get_accumulate(self, data, 1, type, result, 1, type, rank, displacement, 1, type, op, window);
}

void Compare_and_swap(Rank& self, const void* data, const void* expected, void* result, MPI_Datatype type, int rank,
                      MPI_Aint displacement, MPI_Win handle) {
  Window& window = self.window(handle);
  const Items before(self, result, 1, type);
  const Bytes size = before.bytes();
  if (rank == MPI_PROC_NULL) return;
  auto staging = std::make_unique<Staging>();
  std::byte* const both = staging->allocate(2 * size);
  staging->add({self, data, 1, type}, both, Use::read);
  staging->add({self, expected, 1, type}, both + size, Use::read);
  const auto answer = reinterpret_cast<Address>(staging->stage(before, Use::written));
  window.start({.target = rank,
                .kind = Kind::swap_if_equal,
                .displacement = displacement,
                .bytes = size,
                .data = reinterpret_cast<Address>(both),
                .expected = reinterpret_cast<Address>(both + size),
                .result = answer},
               (*before.type)->runs(1, size), std::move(staging));
}

}  // namespace mpiemu::mpi::api
