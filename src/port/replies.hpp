#pragma once

#include "base/units.hpp"
#include "compute/sampler/sampler.hpp"
#include "port/batch.hpp"

// All that the simulator tells a rank.
namespace mpiemu::port {

using RequestId = std::int32_t;
using CommunicatorId = std::int32_t;
// A message that a probe has set aside for one receive.
enum class Claim : std::int32_t { none };

inline constexpr int any_source = -2;
inline constexpr int any_tag = -1;

struct Status {
  int source = any_source;
  int tag = any_tag;
  Bytes bytes = 0;         // of the message as it was sent
  bool truncated = false;  // it did not fit, and only what fits was stored
  bool cancelled = false;
  bool out_of_range = false;  // an access reached beyond its target's window
};

enum class BurstSource : std::uint8_t { none, meter, saved };

// The first reply, with the node's name.
struct Identity {
  using Item = char;
  int rank = 0;
  int size = 1;
  int node = 0;
  int node_in_job = 0;  // counts only the nodes that have ranks
  int local_rank = 0;   // among those of its node
  int local_size = 1;
  int program = 0;  // MPI_APPNUM
  int cores = 1;    // its share of the node's
  int first_core = 0;
  int node_cores = 1;
  double slowdown = 1;  // see compute::Model
  BurstSource bursts = BurstSource::none;
  bool is_traced = false;     // the simulator wants to hear of Leave and Collect
  bool lists_inputs = false;  // and of UsedInput
  bool has_exact_polls = false;
};

// For the turn that begins.
struct Attend {
  compute::Attention attention;
  bool asks_for_loop_state = false;
};

// The rank's time, with all the compute that it has reported.
struct Clock {
  Time now;
};

struct Completed {
  RequestId request;
  Status status;
};

struct Tested {
  bool is_satisfied;
};

struct Awaited {
  Count activity;  // grows with all that happens to the rank
};

struct Probed {
  bool found = false;
  Status status;
  Claim claim = Claim::none;
};

// The rank's new communicator. Members that are not evenly spaced have to be asked for.
struct Made {
  bool is_member = false;
  CommunicatorId id = 0;
  int rank = 0;
  int size = 0;
  bool is_strided = false;
  int first = 0;
  int stride = 1;
};

struct HostFigure {
  double value;
};

struct Members {
  using Item = int;
};

using ReplyTypes = List<Identity, Attend, Clock, Completed, Tested, Awaited, Probed, Made, HostFigure, Members>;
using Reply = Record<ReplyTypes>;
using Replies = Records<ReplyTypes>;

}  // namespace mpiemu::port
