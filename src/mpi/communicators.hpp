#pragma once

#include <span>

#include "mpi/rank.hpp"

// What the calls that make communicators share.
namespace mpiemu::mpi {

std::vector<int> members_of(const port::Group& group);

// The inter-communicator between two groups, made by their ranks alone. They must all give the same `parent` and `tag`.
MPI_Comm join_groups(Rank& self, const port::Group& local, const port::Group& remote, port::CommunicatorId parent,
                     int tag, const Labelled& inherits);

// A split in which each colour's ranks stay in the group that they were in.
MPI_Comm split_both_groups(Rank& self, const Comm& parent, int colour, int key);

}  // namespace mpiemu::mpi
