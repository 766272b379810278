#pragma once

#include <algorithm>
#include <deque>
#include <optional>

#include "port/commands.hpp"

namespace mpiemu::services {

struct SplitKey {
  int colour = 0;
  int key = 0;
};

// One collective call, as the first rank to make it did.
struct CollectiveInstance {
  const ApiFunction* function = nullptr;
  int first_rank = -1;  // in MPI_COMM_WORLD
  Collective collective = Collective::barrier;
  bool creates = false;
  int root = 0;
  Bytes element_size = 1;
  Bytes bytes = 0;
  Count ignored_count = 0;
  int tag = 0;  // of its messages
  int departed = 0;

  // If it makes communicators, by rank of the parent.
  std::vector<SplitKey> keys;
  std::vector<std::pair<port::CommunicatorId, int>> grants;
};

// Collective calls that all ranks of a communicator make in the same order.
class CollectiveSequence {
 public:
  explicit CollectiveSequence(int ranks) : calls_(ranks) {}

  // Numbers a rank's next call.
  Count join(int rank) {
    if (calls_[rank] - first_ == std::ssize(open_)) open_.emplace_back();
    return calls_[rank]++;
  }
  Count next_call(int rank) const { return calls_[rank]; }
  CollectiveInstance& instance(Count number) { return open_[number - first_]; }

  void leave(Count number) {
    ++instance(number).departed;
    for (; !open_.empty() && open_.front().departed == std::ssize(calls_); ++first_) open_.pop_front();
  }
  bool is_idle() const { return open_.empty(); }

  // A rank that has yet to make this call, if there is one.
  std::optional<int> absentee(Count number) const {
    const auto found = std::ranges::find_if(calls_, [&](Count calls) { return calls <= number; });
    return found == calls_.end() ? std::nullopt : std::optional(static_cast<int>(found - calls_.begin()));
  }

 private:
  std::vector<Count> calls_;  // by rank
  Count first_ = 0;
  std::deque<CollectiveInstance> open_;  // that some rank has yet to leave
};

}  // namespace mpiemu::services
