#pragma once

#include "mpi/operation.hpp"

// Sends and receives, ready to start. Each throws MpiError for an argument that makes no sense.
namespace mpiemu::mpi {

// A peer as the program names it.
struct Peer {
  const std::shared_ptr<Comm>& comm;
  int rank;
  int tag;
  port::Topic topic = port::Topic::program;
};

port::Envelope envelope_of(const Peer& peer, bool allows_wildcards);
Operation sending(const Items& items, const Peer& to, port::SendMode mode = port::SendMode::standard,
                  bool must_copy = false);
Operation receiving(const Items& items, const Peer& from, port::Claim claim = port::Claim::none);

}  // namespace mpiemu::mpi
