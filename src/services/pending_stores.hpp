#pragma once

#include "compute/sampler/sampler.hpp"
#include "services/client.hpp"

namespace mpiemu::services {

// A window's memory, or all of a shared one, as it was last seen.
struct WatchedMemory {
  struct Change {
    int rank;
    Count turn;
    std::vector<bool> words;
  };

  static constexpr Bytes word = 4;

  // Whether another rank has changed these bytes in a turn that has not yet passed, and that ran before the given one.
  bool is_pending(Bytes offset, Bytes size, int reader, Count turn = INT64_MAX) const;

  // Notes what is not as it was seen, and returns whether anything is.
  bool compare(const std::byte* bytes, int rank, Count turn);

  std::vector<std::byte> seen;
  bool is_given_up = false;
  std::vector<Change> changes;
  std::vector<engine::Event*> waiting;  // each is fired once, when a change has passed
  std::vector<Client*> sharers;         // whose code can read it
};

// A rank's code runs on the host at the simulated time when its turn begins, so its stores are in memory too soon. This
// finds those that went into windows, by comparing. Whoever reads one waits until the turn's compute has passed.
class PendingStores {
 public:
  explicit PendingStores(Cluster& cluster) : cluster_(&cluster) {}

  // Without compute, no store comes too soon.
  void enable() { ranks_.resize(cluster_->size()); }
  bool watches(int rank) const { return any_ && !ranks_[rank].views.empty(); }

  void watch(Client& client, Communicator& window, WindowPart& part);
  void handle(Client& client, const port::Conceal& conceal);
  // Says in the run's notes that these stores are not watched.
  void admit();

  // A turn has run on the host, and has ended at that call. Returns its number.
  Count ran(int rank, Address call_site, Time computed);
  void passed(int rank);

  // Whether the rank could read one with its own code.
  bool could_read(int rank) const;
  // The memory in which it has, if any. What it also wrote is a counter or a lock, which ranks change in passing.
  WatchedMemory* find_read(int rank, Count turn, std::span<const compute::Access> accesses) const;

 private:
  struct View {
    port::CommunicatorId window;
    Address base;
    std::shared_ptr<WatchedMemory> memory;
  };
  struct Rank {
    std::vector<View> views;
    std::array<Address, 2> last_calls{};
    int idle_turns = 0;  // in a row, at those calls and without a store
  };

  const std::byte* read(int rank, const View& view);

  Cluster* cluster_;
  std::vector<Rank> ranks_;
  bool any_ = false;
  Count turns_ = 0;
  double affordable_bytes_ = 4e9;
};

}  // namespace mpiemu::services
