#include "mpi/api.h"

namespace mpiemu::mpi::api {
namespace {

const rank::Group& subgroup(Rank& self, const Comm& comm, MPI_Group handle) {
  const rank::Group& group = self.group(handle);
  for (int rank = 0; comm.id != rank::world_communicator && rank < group.size(); ++rank) {
    if (!comm.group.rank_of(group.world_rank(rank)))
      throw MpiError(MPI_ERR_GROUP, "the group is not part of the communicator");
  }
  return group;
}

}  // namespace

void Comm_size(Rank& self, MPI_Comm comm, int* size) { out(size) = self.comm(comm)->size(); }
void Comm_rank(Rank& self, MPI_Comm comm, int* rank) { out(rank) = self.comm(comm)->rank; }
void Comm_group(Rank& self, MPI_Comm comm, MPI_Group* group) { out(group) = self.add_group(self.comm(comm)->group); }

void Comm_dup(Rank& self, MPI_Comm comm, MPI_Comm* made) {
  const Comm& parent = *self.comm(comm);
  out(made) = MPI_COMM_NULL;
  rank::Communicator duplicate = self.port.duplicate(parent.id);
  Attributes attributes = copy_attributes(parent.attributes, comm);
  *made = self.add_comm(std::move(duplicate), parent);
  self.comm(*made)->grid = parent.grid;
  self.comm(*made)->attributes = std::move(attributes);
}

void Comm_dup_with_info(Rank& self, MPI_Comm comm, MPI_Info, MPI_Comm* made) { Comm_dup(self, comm, made); }

void Comm_split(Rank& self, MPI_Comm comm, int colour, int key, MPI_Comm* made) {
  const Comm& parent = *self.comm(comm);
  if (colour != MPI_UNDEFINED) not_negative(colour, "the colour", MPI_ERR_ARG);
  out(made) = self.add_comm(self.port.split(parent.id, colour, key), parent);
}

void Comm_split_type(Rank& self, MPI_Comm comm, int kind, int key, MPI_Info, MPI_Comm* made) {
  if (kind != MPI_COMM_TYPE_SHARED && kind != MPI_UNDEFINED)
    throw MpiError(MPI_ERR_ARG, "{} is no kind of split", kind);
  Comm_split(self, comm, kind == MPI_UNDEFINED ? kind : self.port.identity().node, key, made);
}

void Comm_create(Rank& self, MPI_Comm comm, MPI_Group group, MPI_Comm* made) {
  const Comm& parent = *self.comm(comm);
  out(made) = self.add_comm(self.port.create(parent.id, subgroup(self, parent, group)), parent);
}

void Comm_create_group(Rank& self, MPI_Comm comm, MPI_Group group, int tag, MPI_Comm* made) {
  const Comm& parent = *self.comm(comm);
  const rank::Group& members = subgroup(self, parent, group);
  not_negative(tag, "the tag", MPI_ERR_TAG);
  const bool is_member = members.rank_of(self.port.identity().rank).has_value();
  out(made) = is_member ? self.add_comm(self.port.create_among(parent.id, members, tag), parent) : MPI_COMM_NULL;
}

void Comm_free(Rank& self, MPI_Comm* comm) {
  delete_attributes(self.comms[out(comm)]->attributes, *comm);
  self.comms.take(*comm);
}

void Comm_get_name(Rank& self, MPI_Comm comm, char* name, int* length) {
  copy_text(self.comm(comm)->name, name, MPI_MAX_OBJECT_NAME, length);
}

void Comm_set_name(Rank& self, MPI_Comm handle, const char* name) {
  Comm& comm = *self.comm(handle);
  comm.name = &out(name);
  self.port.set_name(comm.id, comm.name);
}

// The standard lets a library ignore hints, and report only those that it heeds.
void Comm_set_info(Rank& self, MPI_Comm comm, MPI_Info) { self.comm(comm); }

void Comm_get_info(Rank& self, MPI_Comm comm, MPI_Info* info) {
  self.comm(comm);
  Info_create(self, info);
}

void Comm_test_inter(Rank& self, MPI_Comm comm, int* flag) {
  self.comm(comm);
  out(flag) = 0;
}

void Comm_get_parent(Rank&, MPI_Comm* parent) { out(parent) = MPI_COMM_NULL; }

}  // namespace mpiemu::mpi::api
