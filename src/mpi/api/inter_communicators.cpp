#include "mpi/api.h"
#include "mpi/communicators.hpp"

namespace mpiemu::mpi::api {
namespace {

const Comm& inter_comm(Rank& self, MPI_Comm handle) {
  const Comm& comm = *self.comm(handle);
  if (!comm.is_inter()) throw MpiError(MPI_ERR_COMM, "the communicator is not an inter-communicator");
  return comm;
}

int tag_for(const char* text) { return static_cast<int>(std::hash<std::string_view>{}(&out(text)) & INT32_MAX); }

}  // namespace

void Comm_test_inter(Rank& self, MPI_Comm comm, int* flag) { out(flag) = self.comm(comm)->is_inter() ? 1 : 0; }
void Comm_remote_size(Rank& self, MPI_Comm comm, int* size) { out(size) = inter_comm(self, comm).remote.size(); }

void Comm_remote_group(Rank& self, MPI_Comm comm, MPI_Group* group) {
  out(group) = self.add_group(inter_comm(self, comm).remote);
}

// The leaders exchange their groups, and each tells its own. Only the leaders' tag counts, so it goes along.
void Intercomm_create(Rank& self, MPI_Comm comm, int leader, MPI_Comm bridge, int remote_leader, int tag,
                      MPI_Comm* made) {
  const Comm& local = self.intra_comm(comm);
  const auto learn = [&](const std::vector<int>& ours, int count) {
    std::vector<int> theirs(count);
    if (local.rank == leader) {
      Sendrecv(self, ours.data(), std::ssize(ours), MPI_INT, remote_leader, tag, theirs.data(), count, MPI_INT,
               remote_leader, tag, bridge, MPI_STATUS_IGNORE);
    }
    perform(self, Bcast(self, theirs.data(), count, MPI_INT, leader, comm));
    return theirs;
  };
  const std::vector<int> size_and_tag = learn({local.size(), tag}, 2);
  const port::Group remote = port::Group::of(learn(members_of(local.group), size_and_tag[0]));
  out(made) = join_groups(self, local.group, remote, port::world_communicator, size_and_tag[1], local);
}

void Intercomm_merge(Rank& self, MPI_Comm comm, int high, MPI_Comm* made) {
  const Comm& parent = inter_comm(self, comm);
  out(made) = self.add_comm(self.port.make(port::Split{parent.id, 0, high != 0 ? 1 : 0}), parent);
}

void Comm_create_from_group(Rank& self, MPI_Group group, const char* tag, MPI_Info, MPI_Errhandler handler,
                            MPI_Comm* made) {
  Comm_create_group(self, MPI_COMM_WORLD, group, tag_for(tag), made);
  if (*made != MPI_COMM_NULL)
    self.comm(*made)->errhandler = handler == MPI_ERRHANDLER_NULL ? MPI_ERRORS_ARE_FATAL : self.errhandler(handler);
}

void Intercomm_create_from_groups(Rank& self, MPI_Group local, int, MPI_Group remote, int, const char* tag, MPI_Info,
                                  MPI_Errhandler handler, MPI_Comm* made) {
  out(made) = MPI_COMM_NULL;
  if (local == MPI_GROUP_EMPTY || remote == MPI_GROUP_EMPTY) return;
  if (!self.group(local).rank_of(self.port.identity().rank))
    throw MpiError(MPI_ERR_GROUP, "this rank is not in the local group");
  *made = join_groups(self, self.group(local), self.group(remote), port::world_communicator, tag_for(tag),
                      {.errhandler = self.errhandler(handler)});
}

}  // namespace mpiemu::mpi::api
