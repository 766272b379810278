#pragma once

#include <variant>

#include "mpi/rank.hpp"

namespace mpiemu::mpi {

// Items in the program's memory.
struct Items {
  // Throws MpiError unless they make sense.
  Items(const Rank& self, const void* first, Count number, MPI_Datatype handle);

  Bytes bytes() const { return count * (*type)->size; }
  bool is_contiguous() const { return (*type)->is_contiguous(count); }
  std::byte* first_byte() const { return reinterpret_cast<std::byte*>(address + (*type)->first_byte); }

  Address address;
  Count count;
  const Type* type;
};

enum class Use : std::uint8_t { read, written, both };

// What an operation keeps beside the program's memory: packed copies of data that is not contiguous, and arrays.
struct Staging {
  struct Copy {
    Address items;
    Count count;
    Type type;
    std::byte* packed;
    Use use;
  };

  std::byte* allocate(Bytes bytes) { return buffers.emplace_back(new std::byte[bytes + 1]).get(); }
  void add(const Items& items, std::byte* packed, Use use) {
    copies.push_back({items.address, items.count, *items.type, packed, use});
  }

  std::vector<Copy> copies;
  std::vector<std::unique_ptr<std::byte[]>> buffers;
  std::vector<std::vector<Count>> arrays;
  std::shared_ptr<void> reduction_context;
  rank::CollectiveCall call;
};

// A send, a receive or a collective. It can be started any number of times, and is what a request stands for.
class Operation {
 public:
  struct Collective {};

  // With nothing to do, as for MPI_PROC_NULL.
  Operation() = default;
  Operation(std::shared_ptr<Comm> comm, std::variant<std::monostate, rank::Send, rank::Receive, Collective> what,
            std::unique_ptr<Staging> staging)
      : comm_(std::move(comm)), what_(what), staging_(std::move(staging)) {}

  void start(Rank& self, bool blocking);
  bool is_active() const { return state_ != State::inactive; }
  // The simulator's request, if one has yet to be collected.
  std::optional<rank::RequestId> pending() const {
    return state_ == State::pending ? std::optional(id_) : std::nullopt;
  }
  bool is_complete(const Rank& self) const { return state_ != State::pending || self.port.is_complete(id_); }
  // Of a complete operation. Puts received data in place and fills the status, any number of times.
  void conclude(Rank& self, MPI_Status* status);
  // The same for the last time. Throws MpiError if the operation failed.
  void finish(Rank& self, MPI_Status* status);

  bool is_buffered_send() const;
  Bytes bytes_sent() const { return std::get<rank::Send>(what_).bytes; }

  bool is_persistent = false;

 private:
  enum class State : std::uint8_t { inactive, pending, concluded };

  void hand_to_buffer(Rank& self, rank::Send send);

  std::shared_ptr<Comm> comm_;
  std::variant<std::monostate, rank::Send, rank::Receive, Collective> what_;
  std::unique_ptr<Staging> staging_;
  State state_ = State::inactive;
  rank::RequestId id_ = 0;
  rank::Status outcome_;
};

// The blocking, the non-blocking and the persistent form of a call.
void perform(Rank& self, Operation operation, MPI_Status* status = MPI_STATUS_IGNORE);
void begin(Rank& self, Operation operation, MPI_Request* request);
void keep(Rank& self, Operation operation, MPI_Request* request);

// Waits for the requests in Rank::awaited.
bool await(Rank& self, rank::Need need, rank::Patience patience);
// Finishes those orphans that are complete.
void reap_orphans(Rank& self);

// It leaves MPI_ERROR alone, as the standard asks.
void set_status(MPI_Status* status, const rank::Status& outcome);
Bytes bytes_in(const MPI_Status& status);

}  // namespace mpiemu::mpi
