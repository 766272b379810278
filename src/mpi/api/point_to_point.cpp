#include <algorithm>

#include "mpi/api.h"

namespace mpiemu::mpi::api {
namespace {

using enum rank::SendMode;

rank::Envelope envelope_of(const Comm& comm, int peer, int tag, bool allows_wildcards) {
  const bool is_special = peer == MPI_PROC_NULL || (allows_wildcards && peer == MPI_ANY_SOURCE);
  if (!is_special && (peer < 0 || peer >= comm.size())) {
    throw MpiError(MPI_ERR_RANK, "the {} is rank {}, but the communicator has ranks 0 to {}",
                   allows_wildcards ? "source" : "destination", peer, comm.size() - 1);
  }
  if (!allows_wildcards || tag != MPI_ANY_TAG) not_negative(tag, "the tag", MPI_ERR_TAG);
  return {comm.id, peer, tag};
}

// The items' bytes where they lie, or else a packed copy.
std::pair<std::byte*, std::unique_ptr<Staging>> stage(const Items& items, Use use, bool must_copy = false) {
  if (items.is_contiguous() && !must_copy) return {items.first_byte(), nullptr};
  auto staging = std::make_unique<Staging>();
  std::byte* const packed = staging->allocate(items.bytes());
  staging->add(items, packed, use);
  return {packed, std::move(staging)};
}

Operation sending(Rank& self, rank::SendMode mode, const void* buffer, int count, MPI_Datatype type, int destination,
                  int tag, MPI_Comm handle, bool must_copy = false) {
  const std::shared_ptr<Comm>& comm = self.comm(handle);
  const Items items(self, buffer, count, type);
  const rank::Envelope envelope = envelope_of(*comm, destination, tag, false);
  if (destination == MPI_PROC_NULL) return {};
  auto [data, staging] = stage(items, Use::read, must_copy);
  return {comm, rank::Send{envelope, data, items.bytes(), mode, false, !items.is_contiguous()}, std::move(staging)};
}

Operation receiving(const std::shared_ptr<Comm>& comm, const Items& items, rank::Envelope envelope,
                    std::int64_t claim) {
  if (envelope.peer == MPI_PROC_NULL) return {};
  auto [data, staging] = stage(items, Use::written);
  return {comm, rank::Receive{envelope, data, items.bytes(), !items.is_contiguous(), claim}, std::move(staging)};
}

Operation receiving(Rank& self, void* buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm handle) {
  const std::shared_ptr<Comm>& comm = self.comm(handle);
  return receiving(comm, {self, buffer, count, type}, envelope_of(*comm, source, tag, true), 0);
}

Operation receiving(Rank& self, void* buffer, int count, MPI_Datatype type, MPI_Message* message) {
  const Items items(self, buffer, count, type);
  if (out(message) == MPI_MESSAGE_NO_PROC) {
    *message = MPI_MESSAGE_NULL;
    return {};
  }
  const auto [comm, status] = *self.extras().messages.take(*message);
  return receiving(comm, items, {comm->id, status.source, status.tag}, status.claim);
}

void exchange(Rank& self, Operation outgoing, Operation incoming, MPI_Status* status) {
  incoming.start(self, false);
  outgoing.start(self, false);
  self.awaited.clear();
  for (const Operation* each : {&incoming, &outgoing}) {
    if (const auto id = each->pending()) self.awaited.push_back(*id);
  }
  await(self, rank::Need::all, rank::Patience::block);
  outgoing.finish(self, MPI_STATUS_IGNORE);
  incoming.finish(self, status);
}

// With `message`, it claims what it finds.
bool probe(Rank& self, int source, int tag, MPI_Comm handle, rank::Patience patience, MPI_Message* message,
           MPI_Status* status) {
  const std::shared_ptr<Comm>& comm = self.comm(handle);
  const rank::Envelope envelope = envelope_of(*comm, source, tag, true);
  const std::optional<rank::Status> found = source == MPI_PROC_NULL
                                                ? rank::Status{.source = MPI_PROC_NULL}
                                                : self.port.probe(envelope, patience, message != nullptr);
  if (!found) return false;
  set_status(status, *found);
  if (message == nullptr) return true;
  *message = source == MPI_PROC_NULL
                 ? MPI_MESSAGE_NO_PROC
                 : self.extras().messages.add(std::make_shared<ClaimedMessage>(ClaimedMessage{comm, *found}));
  return true;
}

}  // namespace

// The blocking, non-blocking and persistent call of one mode.
#define SEND_CALLS(mode, blocking, non_blocking, persistent)                                                      \
  void blocking(Rank& self, const void* buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {   \
    perform(self, sending(self, mode, buffer, count, type, to, tag, comm));                                       \
  }                                                                                                               \
  void non_blocking(Rank& self, const void* buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, \
                    MPI_Request* request) {                                                                       \
    begin(self, sending(self, mode, buffer, count, type, to, tag, comm), request);                                \
  }                                                                                                               \
  void persistent(Rank& self, const void* buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,   \
                  MPI_Request* request) {                                                                         \
    keep(self, sending(self, mode, buffer, count, type, to, tag, comm), request);                                 \
  }
SEND_CALLS(standard, Send, Isend, Send_init)
SEND_CALLS(buffered, Bsend, Ibsend, Bsend_init)
SEND_CALLS(synchronous, Ssend, Issend, Ssend_init)
SEND_CALLS(ready, Rsend, Irsend, Rsend_init)

void Recv(Rank& self, void* buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
          MPI_Status* status) {
  perform(self, receiving(self, buffer, count, type, source, tag, comm), status);
}

void Irecv(Rank& self, void* buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
           MPI_Request* request) {
  begin(self, receiving(self, buffer, count, type, source, tag, comm), request);
}

void Recv_init(Rank& self, void* buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
               MPI_Request* request) {
  keep(self, receiving(self, buffer, count, type, source, tag, comm), request);
}

void Mrecv(Rank& self, void* buffer, int count, MPI_Datatype type, MPI_Message* message, MPI_Status* status) {
  perform(self, receiving(self, buffer, count, type, message), status);
}

void Imrecv(Rank& self, void* buffer, int count, MPI_Datatype type, MPI_Message* message, MPI_Request* request) {
  begin(self, receiving(self, buffer, count, type, message), request);
}

void Sendrecv(Rank& self, const void* send_buffer, int send_count, MPI_Datatype send_type, int destination,
              int send_tag, void* buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
              MPI_Status* status) {
  exchange(self, sending(self, standard, send_buffer, send_count, send_type, destination, send_tag, comm),
           receiving(self, buffer, count, type, source, tag, comm), status);
}

void Sendrecv_replace(Rank& self, void* buffer, int count, MPI_Datatype type, int destination, int send_tag, int source,
                      int tag, MPI_Comm comm, MPI_Status* status) {
  exchange(self, sending(self, standard, buffer, count, type, destination, send_tag, comm, true),
           receiving(self, buffer, count, type, source, tag, comm), status);
}

void Probe(Rank& self, int source, int tag, MPI_Comm comm, MPI_Status* status) {
  probe(self, source, tag, comm, rank::Patience::block, nullptr, status);
}

void Iprobe(Rank& self, int source, int tag, MPI_Comm comm, int* flag, MPI_Status* status) {
  out(flag) = probe(self, source, tag, comm, rank::Patience::poll, nullptr, status) ? 1 : 0;
}

void Mprobe(Rank& self, int source, int tag, MPI_Comm comm, MPI_Message* message, MPI_Status* status) {
  probe(self, source, tag, comm, rank::Patience::block, &out(message), status);
}

void Improbe(Rank& self, int source, int tag, MPI_Comm comm, int* flag, MPI_Message* message, MPI_Status* status) {
  out(flag) = probe(self, source, tag, comm, rank::Patience::poll, &out(message), status) ? 1 : 0;
}

void Buffer_attach(Rank& self, void* buffer, int size) {
  Extras& extras = self.extras();
  if (extras.attached_buffer != nullptr) throw MpiError(MPI_ERR_BUFFER, "a buffer is attached already");
  extras.attached_size = not_negative(size, "the size", MPI_ERR_ARG);
  extras.attached_buffer = buffer;
}

void Buffer_detach(Rank& self, void* buffer, int* size) {
  self.awaited.clear();
  for (const auto& orphan : self.orphans) {
    if (orphan->is_buffered_send()) self.awaited.push_back(*orphan->pending());
  }
  await(self, rank::Need::all, rank::Patience::block);
  out(static_cast<void**>(buffer)) = std::exchange(self.extras().attached_buffer, nullptr);
  out(size) = std::exchange(self.extras().attached_size, 0);
}

}  // namespace mpiemu::mpi::api
