#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/collective.hpp"
#include "trace/recorder/action.h"

// A program's MPI calls without its data: what a trace holds, whatever its format.
namespace mpiemu::trace {

inline constexpr int world = 0;
inline constexpr int self = 1;

struct Action {
  enum class Kind : std::uint8_t {
    send,
    receive,
    collective,
    finish,
    probe,
    make_communicator,
    poll,
    unfollowed,  // the call did more than the trace says
    expose,
    access,
    storage,
    handle  // only names the window or the file of a call that is yet to be expanded
  };
  // One count, or one for each rank.
  struct Side {
    Bytes element_size = 1;
    std::vector<Count> counts;
  };
  static constexpr Count blocking = -1;

  Kind kind = Kind::finish;
  Count request = blocking;  // of what starts here, or of what a `finish` waits for
  int communicator = world;  // a window and a file have one of their own
  int peer = 0;              // or the root
  int tag = 0;
  Bytes bytes = 0;  // of a message; of a collective, how much is packed
  int flags = 0;    // of TraceFlag
  Collective collective = Collective::barrier;
  Side input;
  Side output;
  Count ignored_count = 0;
  TraceAccess access = access_put;
};

// An MPI call, or "sleep". One without actions is a poll that found nothing, or is local.
struct Call {
  // A call comes in two parts if another thread's begins or ends during it. The beginning has the actions.
  enum class Part : std::uint8_t { whole, beginning, ending };

  const std::string* name = nullptr;  // lives as long as the trace
  Time compute{};                     // before it
  Time duration{};                    // as recorded
  Count event = 0;                    // its place in the rank's trace, for messages
  std::vector<Action> actions;
  Part part = Part::whole;
  Time arithmetic{};  // of a reduction, where the trace counts it
  int lane = 0;       // tells apart the calls that are under way at once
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

  std::string anchor;  // of an OTF2 archive
  int ranks = 0;
  std::vector<std::vector<int>> communicators{2};  // their members, from number 2 on
  bool has_durations = false;
  bool has_threads = false;     // that were free to call MPI at once
  double core_speed = 1;        // of the machine that it was recorded on, relative to a platform's of 1
  std::set<std::string> notes;  // on what it lacks, and what has been guessed in reading it
};

// An OTF2 archive or its folder, or the list of a time-independent trace's files. Throws Error.
std::unique_ptr<Trace> open_trace(const std::string& path, double flops);

}  // namespace mpiemu::trace
