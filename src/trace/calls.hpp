#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/collective.hpp"

// A program's MPI calls without its data: what a trace holds, whatever its format.
namespace mpiemu::trace {

// The bits of Action::flags. Stored traces hold these numbers.
namespace flag {
inline constexpr int synchronous = 1;
inline constexpr int buffered = 2;
inline constexpr int packed = 4;
inline constexpr int unchanged = 8;  // the data is what the last send to this peer, or the last collective, sent
inline constexpr int in_place = 16;
inline constexpr int non_commutative = 32;
inline constexpr int user_operation = 64;
inline constexpr int split = 128;  // making the communicator took an exchange of colours
}  // namespace flag

inline constexpr int world = 0;
inline constexpr int self = 1;

struct Action {
  enum class Kind : std::uint8_t { send, receive, collective, finish, probe, make_communicator };
  // One count, or one for each rank.
  struct Side {
    Bytes element_size = 1;
    std::vector<Count> counts;
  };
  static constexpr Count blocking = -1;

  Kind kind = Kind::finish;
  Count request = blocking;  // of what starts here, or of what a `finish` waits for
  int communicator = world;
  int peer = 0;  // or the root
  int tag = 0;
  Bytes bytes = 0;  // of a message; of a collective, how much is packed
  int flags = 0;
  Collective collective = Collective::barrier;
  Side input;
  Side output;
  Count ignored_count = 0;
};

// An MPI call, or "sleep". One without actions is a poll that found nothing, or is local.
struct Call {
  const std::string* name = nullptr;  // lives as long as the trace
  Time compute{};                     // before it
  Time duration{};                    // as recorded
  Count event = 0;                    // its place in the rank's trace, for messages
  std::vector<Action> actions;
};

class RankCalls {
 public:
  virtual ~RankCalls() = default;
  // Returns false after the last, with only `compute` set. Throws Error, naming the rank and the event.
  virtual bool next(Call& call) = 0;
};

// Ranks are read side by side and a little at a time, so a trace may be larger than memory.
class Trace {
 public:
  virtual ~Trace() = default;
  virtual std::unique_ptr<RankCalls> calls_of(int rank) = 0;

  int ranks = 0;
  std::vector<std::vector<int>> communicators{2};  // their members, from number 2 on
  bool has_durations = false;
  double core_speed = 1;        // of the machine that it was recorded on, relative to a platform's of 1
  std::set<std::string> notes;  // on what has been guessed in reading it
};

// An OTF2 archive or its folder, or the list of a time-independent trace's files. Throws Error.
std::unique_ptr<Trace> open_trace(const std::string& path, double flops);

}  // namespace mpiemu::trace
