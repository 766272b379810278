#include <algorithm>

#include "mpi/api.h"

namespace mpiemu::mpi::api {
namespace {

using port::Group;

int valid_rank(const Group& group, Count rank) {
  if (rank < 0 || rank >= group.size())
    throw MpiError(MPI_ERR_RANK, "a group of {} has no rank {}", group.size(), rank);
  return static_cast<int>(rank);
}

// Adds those of a group's members that are, or are not, in another.
void add_members(std::vector<int>& members, const Group& group, const Group& other, bool in_other) {
  for (int rank = 0; rank < group.size(); ++rank) {
    if (other.rank_of(group.world_rank(rank)).has_value() == in_other) members.push_back(group.world_rank(rank));
  }
}

Group filtered(const Group& group, const Group& other, bool in_other) {
  std::vector<int> members;
  add_members(members, group, other, in_other);
  return Group::of(std::move(members));
}

Group included(const Group& group, std::span<const int> ranks) {
  std::vector<int> members(ranks.begin(), ranks.end());
  std::ranges::sort(members);
  if (const auto twice = std::ranges::adjacent_find(members); twice != members.end()) {
    throw MpiError(MPI_ERR_RANK, "rank {} is named twice", *twice);
  }
  std::ranges::transform(ranks, members.begin(), [&](int rank) { return group.world_rank(valid_rank(group, rank)); });
  return Group::of(std::move(members));
}

std::vector<int> ranks_in(const Group& group, std::span<int[3]> ranges) {
  std::vector<int> ranks;
  for (const auto& [first, last, stride] : ranges) {
    if (stride == 0 || (Count{last} - first) * stride < 0)
      throw MpiError(MPI_ERR_ARG, "steps of {} do not lead from {} to {}", stride, first, last);
    for (Count rank = first; stride > 0 ? rank <= last : rank >= last; rank += stride)
      ranks.push_back(valid_rank(group, rank));
  }
  return ranks;
}

int compare(const Group& first, const Group& second) {
  if (first == second) return MPI_IDENT;
  return first.size() == second.size() && filtered(first, second, false).size() == 0 ? MPI_SIMILAR : MPI_UNEQUAL;
}

}  // namespace

void Group_size(Rank& self, MPI_Group group, int* size) { out(size) = self.group(group).size(); }

void Group_rank(Rank& self, MPI_Group group, int* rank) {
  out(rank) = self.group(group).rank_of(self.port.identity().rank).value_or(MPI_UNDEFINED);
}

void Group_translate_ranks(Rank& self, MPI_Group from, int count, const int ranks[], MPI_Group to, int translated[]) {
  const Group& source = self.group(from);
  const Group& target = self.group(to);
  std::ranges::transform(array(ranks, count), array(translated, count).begin(), [&](int rank) {
    return rank == MPI_PROC_NULL ? rank
                                 : target.rank_of(source.world_rank(valid_rank(source, rank))).value_or(MPI_UNDEFINED);
  });
}

void Group_compare(Rank& self, MPI_Group first, MPI_Group second, int* result) {
  out(result) = compare(self.group(first), self.group(second));
}

void Comm_compare(Rank& self, MPI_Comm first, MPI_Comm second, int* result) {
  const Comm& one = *self.comm(first);
  const Comm& other = *self.comm(second);
  const int of_groups = std::max(compare(one.group, other.group), compare(one.remote, other.remote));
  out(result) = of_groups == MPI_IDENT && first != second ? MPI_CONGRUENT : of_groups;
}

void Group_union(Rank& self, MPI_Group first, MPI_Group second, MPI_Group* made) {
  std::vector<int> members;
  add_members(members, self.group(first), {}, false);
  add_members(members, self.group(second), self.group(first), false);
  out(made) = self.add_group(Group::of(std::move(members)));
}

void Group_intersection(Rank& self, MPI_Group first, MPI_Group second, MPI_Group* made) {
  out(made) = self.add_group(filtered(self.group(first), self.group(second), true));
}

void Group_difference(Rank& self, MPI_Group first, MPI_Group second, MPI_Group* made) {
  out(made) = self.add_group(filtered(self.group(first), self.group(second), false));
}

void Group_incl(Rank& self, MPI_Group group, int count, const int ranks[], MPI_Group* made) {
  out(made) = self.add_group(included(self.group(group), array(ranks, count)));
}

void Group_excl(Rank& self, MPI_Group group, int count, const int ranks[], MPI_Group* made) {
  out(made) = self.add_group(filtered(self.group(group), included(self.group(group), array(ranks, count)), false));
}

void Group_range_incl(Rank& self, MPI_Group group, int count, int ranges[][3], MPI_Group* made) {
  const std::vector<int> ranks = ranks_in(self.group(group), array(ranges, count));
  Group_incl(self, group, static_cast<int>(ranks.size()), ranks.data(), made);
}

void Group_range_excl(Rank& self, MPI_Group group, int count, int ranges[][3], MPI_Group* made) {
  const std::vector<int> ranks = ranks_in(self.group(group), array(ranges, count));
  Group_excl(self, group, static_cast<int>(ranks.size()), ranks.data(), made);
}

void Group_free(Rank& self, MPI_Group* group) {
  if (out(group) != MPI_GROUP_EMPTY) self.groups.take(*group);
  *group = MPI_GROUP_NULL;
}

}  // namespace mpiemu::mpi::api
