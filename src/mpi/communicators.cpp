#include "mpi/communicators.hpp"

namespace mpiemu::mpi {

std::vector<int> members_of(const port::Group& group) {
  std::vector<int> members(group.size());
  for (int rank = 0; rank < group.size(); ++rank) members[rank] = group.world_rank(rank);
  return members;
}

MPI_Comm join_groups(Rank& self, const port::Group& local, const port::Group& remote, port::CommunicatorId parent,
                     int tag, const Labelled& inherits) {
  const bool comes_first = local.world_rank(0) < remote.world_rank(0);
  std::vector<int> both = members_of(local);
  for (const int member : members_of(remote)) {
    if (local.rank_of(member)) throw MpiError(MPI_ERR_GROUP, "rank {} of MPI_COMM_WORLD is in both groups", member);
    both.push_back(member);
  }
  if (!comes_first) std::rotate(both.begin(), both.begin() + local.size(), both.end());
  const MPI_Comm handle =
      self.add_comm(self.port.make(port::CreateAmong{parent, tag, port::Group::of(std::move(both)).view()}), inherits);
  Comm& made = *self.comm(handle);
  made.group = local;
  made.rank = *local.rank_of(self.port.identity().rank);
  made.remote = remote;
  made.first_peer = comes_first ? local.size() : 0;
  return handle;
}

MPI_Comm split_both_groups(Rank& self, const Comm& parent, int colour, int key) {
  std::optional<port::Communicator> made = self.port.make(port::Split{parent.id, colour, key});
  if (!made) return MPI_COMM_NULL;
  const Comm mixed(self.port, std::move(*made));
  std::vector<int> local;
  std::vector<int> remote;
  for (const int member : members_of(mixed.group)) (parent.group.rank_of(member) ? local : remote).push_back(member);
  if (remote.empty()) return MPI_COMM_NULL;
  return join_groups(self, port::Group::of(std::move(local)), port::Group::of(std::move(remote)), mixed.id, 0, parent);
}

}  // namespace mpiemu::mpi
