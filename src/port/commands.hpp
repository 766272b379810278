#pragma once

#include "base/collective.hpp"
#include "base/function.hpp"
#include "base/host_question.hpp"
#include "compute/burst.hpp"
#include "compute/details.hpp"
#include "port/devices.hpp"
#include "port/group.hpp"

// All that a rank tells the simulator. Pointers and spans lie in the rank's memory, which only its host can reach.
// A new command is a type in the lists at the end, and a `handle` for it in a service.
namespace mpiemu::port {

inline constexpr CommunicatorId world_communicator = 0;
inline constexpr CommunicatorId self_communicator = 1;

// A communicator's messages match only within their topic.
enum class Topic : std::uint8_t { program, neighbours, partitions };

// Whom a message is for, or whom it is expected from. `peer` is a rank of the communicator.
struct Envelope {
  CommunicatorId communicator = world_communicator;
  int peer = 0;
  int tag = 0;
  Topic topic = Topic::program;
};

enum class SendMode : std::uint8_t { standard, synchronous, buffered, ready };

// An operation goes on in the background, and completes the request that the port has put in it. Until then its
// buffers stay untouched. They are contiguous, and a null one carries no payload.
template <typename Command>
concept Operation = std::is_same_v<decltype(Command::request), RequestId>;

struct Send {
  Envelope envelope;
  const void* data = nullptr;
  Bytes bytes = 0;
  SendMode mode = SendMode::standard;
  bool blocking = false;
  bool packed = false;  // the library gathered it from non-contiguous data, which costs time
  RequestId request = 0;
  Address stand_in = 0;  // tells buffers without payload apart; all receives without payload go to 0
};

struct Receive {
  Envelope envelope;
  void* data = nullptr;
  Bytes capacity = 0;
  bool packed = false;  // the library will scatter it to non-contiguous data
  Claim claim = Claim::none;
  RequestId request = 0;
};

struct CollectiveCall {
  static constexpr int non_blocking = -1;  // as `persistent`, for a sequence that those have to themselves

  CommunicatorId communicator = world_communicator;
  CollectiveArguments arguments;
  Reduction reduction;
  Bytes packed_bytes = 0;  // how much the library packs and unpacks for this call
  int persistent = 0;      // numbers the persistent collectives of a communicator from 1, as they were made
  RequestId request = 0;
};

// Opens some of the rank's memory to the others. A window is known by a communicator of its own.
struct Expose {
  CommunicatorId window = 0;
  Address base = 0;
  Bytes size = 0;
  Bytes unit = 1;           // of displacements
  Address shared_base = 0;  // of all ranks' parts, if this rank's code can reach them
  Bytes shared_size = 0;
  RequestId request = 0;
};

// That memory is about to go.
struct Conceal {
  CommunicatorId window;
};

struct Segment {
  Bytes offset;
  Bytes size;
};

// A one-sided operation on segments that lie from its displacement. It completes when its buffers may be used again.
// Those of one rank take effect on a target in the order in which they were given.
struct Access {
  using Item = Segment;
  // A flush only waits for those before it.
  enum class Kind : std::uint8_t { read, replace, combine, swap_if_equal, flush, lock_shared, lock_exclusive, unlock };

  bool writes() const { return kind == Kind::replace || kind == Kind::combine || kind == Kind::swap_if_equal; }
  bool is_answered() const { return result != 0 || (kind != Kind::read && !writes()); }

  CommunicatorId window = 0;
  int target = 0;
  Kind kind = Kind::flush;
  Bytes displacement = 0;
  Bytes bytes = 0;       // in all its segments
  Address data = 0;      // packed
  Address expected = 0;  // what the target must hold for a swap
  Address result = 0;    // if not 0, gets what the target held before
  Operator built_in = Operator::sum;
  Element element = Element::int32;
  bool packed = false;      // the library gathers or scatters the rank's side, which costs time
  bool has_payload = true;  // if not, it only takes the time
  RequestId request = 0;
};

// The time that reading or writing a file takes. The library moves the data itself.
struct UseStorage {
  Bytes bytes = 0;
  RequestId request = 0;
};

// Withdraws a send or a receive that is neither matched nor complete. Its request still has to complete.
struct Cancel {
  RequestId withdrawn;
};

// A command that names an `Answer` ends its batch, and the rank waits for that reply.

enum class Need : std::uint8_t { all, any };
enum class WaitMode : std::uint8_t { block, poll };

// Lets messages progress until the requests complete.
struct Wait {
  using Item = RequestId;
  using Answer = Clock;
  Need need;
};

// The same for one poll at most.
struct Test {
  using Item = RequestId;
  using Answer = Tested;
  Need need;
};

// The wait of a rank whose threads wait for different things. It ends with any of the requests, or at the deadline.
struct Await {
  using Item = RequestId;
  using Answer = Awaited;
  Time deadline;
  Count activity;         // unless it is negative, a wait also ends once Awaited::activity is another
  bool stands_for_polls;  // that are not made
};

struct Probe {
  using Answer = Probed;
  Envelope envelope;
  WaitMode mode;
  bool claims;
};

// Collective over the parent. A negative colour gives no communicator.
struct Split {
  using Answer = Made;
  CommunicatorId parent;
  int colour;
  int key;
};

struct Duplicate {
  using Answer = Made;
  CommunicatorId parent;
};

// The next command that makes a communicator goes on in the background, and gets no answer.
struct Detach {
  RequestId request = 0;
};

// Its answer, once that request is complete.
struct Fetch {
  using Answer = Made;
  RequestId detached;
};

// A duplicate at once and at no cost. Every rank must ask for it just before the same collective on the parent.
struct Twin {
  using Answer = Made;
  CommunicatorId parent;
};

// Collective over the parent. Groups that differ are disjoint, so the first member tells them apart.
struct Create {
  using Answer = Made;
  CommunicatorId parent;
  int first_member;  // negative if this rank is in no group
  int position;
};

// Collective over the group alone, which this rank is in.
struct CreateAmong {
  using Answer = Made;
  CommunicatorId parent;
  int tag;
  Group::View group;
};

// For a replay: the communicator that has this number in the trace, at no cost.
struct Assume {
  using Answer = Made;
  int number;
  Group::View group;
};

// The name that messages use for a communicator.
struct SetName {
  using Item = char;
  CommunicatorId communicator;
};

struct Free {
  CommunicatorId communicator;
};

struct Sleep {
  using Answer = Clock;
  Time duration;
};

struct AskHost {
  using Answer = HostFigure;
  HostQuestion question;
  int state = 0;
};

// Does nothing: its answer is the time after the commands before it.
struct Synchronize {
  using Answer = Clock;
};

struct Initialize {};

// Waits for every rank, and meanwhile completes this rank's sends.
struct Finalize {
  using Answer = Clock;
};

// Ends the whole job with this status, or 1 if that would read as 0, and a message.
struct Fail {
  using Item = char;
  int status;
};

struct End {
  int status;
};

// Notes say what the rank did by itself. They take no turn in the simulation, so no event depends on them.

// The commands that follow are this function's.
struct Enter {
  FunctionId function;
  double host_picoseconds;  // of the burst before it
  Address call_site;
};

// More about the burst of the Enter that follows.
struct Measured {
  using Item = compute::Phase;
  compute::Details details;
};

// The first accesses of that burst.
struct Accessed {
  using Item = compute::Access;
};

// The state in which that burst left the program. See compute::LoopState.
struct Looped {
  std::uint64_t checksum;
  bool has_stored;
};

// What the library does for a local call.
struct LocalWork {
  enum class Kind : std::uint8_t { copy, pack, reduce, describe_blocks, commit };
  Kind kind;
  Bytes bytes;  // or blocks, or datatypes
};

// The program has called MPI_Pcontrol.
struct Control {
  int level;
};

// It is loading more of its code.
struct Loading {};

// It has read the variable of this name, or has as many threads as the rank has cores.
struct UsedInput {
  using Item = char;
  enum class Kind : std::uint8_t { variable, cores };
  Kind kind;
};

// For the result's notes.
struct Remark {
  using Item = char;
};

struct Leave {};

// Several threads call MPI. What follows is this one's, in the call that it is in.
struct Resume {
  int thread;
  FunctionId function;
};

// A burst that no meter took, such as a trace's.
struct Compute {
  double host_picoseconds;
  bool is_start = false;  // of a process, before it loaded MPI
};

// Work that a program or a trace counts itself. It takes its time even where compute is not measured.
struct Flops {
  double count;
};

// From now on, the program may have folded memory.
struct Folding {};

// The program has been told this time, so it must be no earlier.
struct ReadClock {
  Time shown;
};

struct Collect {
  RequestId collected;
  Status status;
};

// Asks for a communicator's Members.
struct ListMembers {
  CommunicatorId communicator;
};

// What the simulator keeps of a run of Enter and Compute notes that it has timed ahead of their turn.
struct Merged {
  Time compute{};
  bool enters = false;
  FunctionId function = FunctionId::none;  // of the last
  Address call_site = 0;
};

// And of a long burst among them.
struct LongBurst {
  compute::Burst burst;
};

using NoteTypes = List<Enter, LongBurst, Accessed, Measured, Looped, LocalWork, Control, Loading, UsedInput, Remark,
                       Leave, Resume, Compute, Flops, Folding, ReadClock, Collect, ListMembers, Merged>;
using CommandTypes =
    boost::mp11::mp_push_back<NoteTypes, Send, Receive, CollectiveCall, Expose, Conceal, Access, UseStorage,
                              DescribeGpus, DeviceAllocate, DeviceRelease, DeviceWork, Cancel, Wait, Test, Await, Probe,
                              Split, Duplicate, Detach, Fetch, Twin, Create, CreateAmong, Assume, SetName, Free, Sleep,
                              AskHost, Synchronize, Initialize, Finalize, Fail, End>;
using Command = Record<CommandTypes>;
using Commands = Records<CommandTypes>;

inline bool is_note(Command command) { return command.type() < boost::mp11::mp_size<NoteTypes>::value; }

}  // namespace mpiemu::port
