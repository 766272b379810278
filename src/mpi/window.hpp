#pragma once

#include <algorithm>
#include <array>
#include <set>

#include "mpi/operation.hpp"
#include "mpi/shared_memory.hpp"

namespace mpiemu::mpi {

// One rank's side of a window: its epochs, and the operations that it has under way. Members throw MpiError.
class Window : public Labelled {
 public:
  using Kind = port::Access::Kind;

  // What the window's attributes point to.
  struct Memory {
    void* base = nullptr;
    MPI_Aint size = 0;
    int unit = 1;
    int flavour = MPI_WIN_FLAVOR_CREATE;
    std::span<std::byte> shared;  // all ranks' parts
  };

  // Collective. The window takes over the communicator.
  Window(Rank& self, MPI_Comm own, const Memory& exposed);
  // Collective.
  void close();

  const Comm& comm() const { return *self_->comm(comm_); }

  // Starts an operation, whose target must be in an access epoch.
  std::shared_ptr<Operation> start(port::Access access, std::vector<port::Segment> runs,
                                   std::unique_ptr<Staging> staging);

  void fence(int assertion);
  void post(const port::Group& origins, int assertion);
  void start_epoch(const port::Group& targets, int assertion);
  void complete_epoch();
  bool end_exposure(port::WaitMode mode);

  // Without a target, these act on all.
  void lock(std::optional<int> target, bool exclusive, int assertion);
  void unlock(std::optional<int> target);
  void flush(std::optional<int> target, bool remotely);

  Memory memory;
  std::unique_ptr<std::byte[]> allocated;
  std::unique_ptr<SharedMemory> shared;
  std::vector<std::array<MPI_Aint, 3>> shared_parts;  // each rank's offset, size and unit
  std::set<const void*> attached;

 private:
  enum class Lock : std::uint8_t { none, assumed, held };

  struct Target {
    std::vector<std::shared_ptr<Operation>> open;
    bool is_unconfirmed = false;  // something sent there may not have taken effect
    Lock lock = Lock::none;
  };

  Target& target_at(int rank);
  std::shared_ptr<Operation> post_access(port::Access access, std::vector<port::Segment> runs = {},
                                         std::unique_ptr<Staging> staging = nullptr);
  void request(int target, Kind kind) { post_access({.target = target, .kind = kind}); }
  void settle(std::optional<int> target);
  std::vector<int> ranks_of(const port::Group& group) const;
  Operation signals(const std::vector<int>& ranks, int tag, bool sends);

  Rank* self_;
  MPI_Comm comm_;
  std::map<int, Target> targets_;  // only those in use
  bool is_fenced_ = false;
  std::optional<Lock> all_locked_;
  std::optional<std::vector<int>> started_;
  std::optional<Operation> exposure_;
};

}  // namespace mpiemu::mpi
