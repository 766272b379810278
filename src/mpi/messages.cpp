#include "mpi/messages.hpp"

namespace mpiemu::mpi {
namespace {

// Most messages need no staging, and are spared its allocation.
std::pair<std::byte*, std::unique_ptr<Staging>> stage(const Items& items, Use use, bool must_copy = false) {
  if (items.is_contiguous() && !must_copy) return {items.first_byte(), nullptr};
  auto staging = std::make_unique<Staging>();
  std::byte* const packed = staging->stage(items, use, true);
  return {packed, std::move(staging)};
}

}  // namespace

port::Envelope envelope_of(const Peer& peer, bool allows_wildcards) {
  const Comm& comm = *peer.comm;
  const bool is_special = peer.rank == MPI_PROC_NULL || (allows_wildcards && peer.rank == MPI_ANY_SOURCE);
  if (!is_special && (peer.rank < 0 || peer.rank >= comm.peers())) {
    throw MpiError(MPI_ERR_RANK, "the {} is rank {}, but the communicator has ranks 0 to {}",
                   allows_wildcards ? "source" : "destination", peer.rank, comm.peers() - 1);
  }
  if (!allows_wildcards || peer.tag != MPI_ANY_TAG) not_negative(peer.tag, "the tag", MPI_ERR_TAG);
  return {comm.id, is_special ? peer.rank : comm.first_peer + peer.rank, peer.tag, peer.topic};
}

[[gnu::flatten]] Operation sending(const Items& items, const Peer& to, port::SendMode mode, bool must_copy) {
  const port::Envelope envelope = envelope_of(to, false);
  if (to.rank == MPI_PROC_NULL) return {};
  auto [data, staging] = stage(items, Use::read, must_copy);
  return {to.comm, port::Send{envelope, data, items.bytes(), mode, false, !items.is_contiguous()}, std::move(staging)};
}

[[gnu::flatten]] Operation receiving(const Items& items, const Peer& from, port::Claim claim) {
  const port::Envelope envelope = envelope_of(from, true);
  if (from.rank == MPI_PROC_NULL) return {};
  auto [data, staging] = stage(items, Use::written);
  return {from.comm, port::Receive{envelope, data, items.bytes(), !items.is_contiguous(), claim}, std::move(staging)};
}

}  // namespace mpiemu::mpi
