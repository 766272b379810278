#pragma once

#include <unordered_map>

#include "observe/details.hpp"
#include "transport/observer.hpp"

namespace mpiemu::observe {

// Follows causes forwards. Each rank and each message carries the sums of the chain of steps that led to where it is,
// and a rank that a message wakes takes that message's. The last rank's chain is then the critical path, and nothing
// of the past need be kept.
class CriticalPath {
 public:
  using Parts = std::array<Time, Details::part_names.size()>;

  explicit CriticalPath(int ranks) : ranks_(ranks), waiting_(ranks) {}

  void computed(int rank, Time start, Time end);
  void posted(const transport::Message& message, Time now);
  void stepped(const transport::Message& message, const transport::LoggedStep& step);
  void completed(const transport::Message& message, transport::Side side, Time now);
  void gone(const transport::Message& message) { messages_.erase(&message); }
  // The rank has called MPI_Finalize, or has ended.
  void finished(int rank, Time now);

  // They add up to `end`.
  Parts parts(Time end) const;
  Time waiting(int rank) const { return waiting_[rank]; }

 private:
  struct Chain {
    Parts parts{};
    Time end{};
    int origin = 0;  // the rank whose own doing it last was,
    Time since{};    // and until when

    Chain& extend(Details::Part part, Time to);
  };

  Chain from_rank(int rank, Time now);
  void hand_to(int rank, const Chain& chain);

  std::vector<Chain> ranks_;
  std::vector<Time> waiting_;
  std::unordered_map<const transport::Message*, std::vector<Chain>> messages_;  // one for each step so far
  Chain last_;
};

}  // namespace mpiemu::observe
