// A neighbourhood collective posts a receive from every source and then a send to every destination, as both MPICH and
// Open MPI do.
#include "mpi/api.h"
#include "mpi/messages.hpp"
#include "mpi/topology.hpp"

namespace mpiemu::mpi::api {
namespace {

// Each of these makes a function that lists the blocks for so many neighbours.
auto repeated(Rank& self, const void* buffer, Count count, MPI_Datatype type) {
  return [=, &self](Count blocks) { return std::vector<Items>(blocks, {self, buffer, count, type}); };
}

auto even(Rank& self, const void* buffer, Count count, MPI_Datatype type) {
  return [=, &self](Count blocks) {
    std::vector<Items> all = repeated(self, buffer, count, type)(blocks);
    for (Count at = 0; at < blocks; ++at) all[at].address += at * count * self.type(type)->extent();
    return all;
  };
}

auto uneven(Rank& self, const void* buffer, Numbers counts, Numbers offsets, MPI_Datatype type) {
  return [=, &self](Count blocks) { return uneven_blocks(self, buffer, counts, offsets, type, blocks); };
}

auto mixed(Rank& self, const void* buffer, Numbers counts, Numbers offsets, const MPI_Datatype* types) {
  return [=, &self](Count blocks) { return mixed_blocks(self, buffer, counts, offsets, types, blocks); };
}

// In a grid the same rank can be both neighbours along an axis, so the tag says which way a block goes.
template <typename Outgoing, typename Incoming>
Operation exchanging(Rank& self, MPI_Comm handle, Outgoing outgoing, Incoming incoming) {
  const std::shared_ptr<Comm>& comm = self.comm(handle);
  const Neighbourhood around = neighbourhood_of(*comm);
  const bool is_grid = std::holds_alternative<Grid>(*comm->topology);
  constexpr int directions = 256;
  const int call = comm->neighbour_calls = (comm->neighbour_calls + 1) % (INT32_MAX / directions);
  const auto peer = [&](int rank, int direction) {
    return Peer{comm, rank, call * directions + (is_grid ? direction % directions : 0), port::Topic::neighbours};
  };
  std::vector<Operation> parts;
  for (int at = 0; const Items& block : incoming(std::ssize(around.sources))) {
    parts.push_back(receiving(block, peer(around.sources[at], at ^ 1)));
    ++at;
  }
  for (int at = 0; const Items& block : outgoing(std::ssize(around.destinations))) {
    parts.push_back(sending(block, peer(around.destinations[at], at)));
    ++at;
  }
  return together(std::move(parts));
}

}  // namespace

Operation Neighbor_allgather(Rank& self, const void* input, Count input_count, MPI_Datatype input_type, void* output,
                             Count count, MPI_Datatype type, MPI_Comm comm) {
  return exchanging(self, comm, repeated(self, input, input_count, input_type), even(self, output, count, type));
}

Operation Neighbor_allgatherv(Rank& self, const void* input, Count input_count, MPI_Datatype input_type, void* output,
                              Numbers counts, Numbers offsets, MPI_Datatype type, MPI_Comm comm) {
  return exchanging(self, comm, repeated(self, input, input_count, input_type),
                    uneven(self, output, counts, offsets, type));
}

Operation Neighbor_alltoall(Rank& self, const void* input, Count input_count, MPI_Datatype input_type, void* output,
                            Count count, MPI_Datatype type, MPI_Comm comm) {
  return exchanging(self, comm, even(self, input, input_count, input_type), even(self, output, count, type));
}

Operation Neighbor_alltoallv(Rank& self, const void* input, Numbers input_counts, Numbers input_offsets,
                             MPI_Datatype input_type, void* output, Numbers counts, Numbers offsets, MPI_Datatype type,
                             MPI_Comm comm) {
  return exchanging(self, comm, uneven(self, input, input_counts, input_offsets, input_type),
                    uneven(self, output, counts, offsets, type));
}

Operation Neighbor_alltoallw(Rank& self, const void* input, Numbers input_counts, const MPI_Aint input_offsets[],
                             const MPI_Datatype input_types[], void* output, Numbers counts, const MPI_Aint offsets[],
                             const MPI_Datatype types[], MPI_Comm comm) {
  return exchanging(self, comm, mixed(self, input, input_counts, input_offsets, input_types),
                    mixed(self, output, counts, offsets, types));
}

}  // namespace mpiemu::mpi::api
