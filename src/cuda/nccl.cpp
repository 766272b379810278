#include <array>
#include <cstring>
#include <utility>

#include "cuda/runtime.hpp"

using namespace mpiemu;
using namespace mpiemu::cuda;

namespace {

using Kind = port::NcclCall::Kind;
using Member = port::NcclMember;
using Group = decltype(Runtime::grouped);

Member& member_of(Runtime& self, ncclComm_t comm) {
  if (!self.members.contains(comm)) throw ncclInvalidArgument;
  return self.members[comm];
}

template <typename Value>
Value& answer(Value* pointer) {
  return out<ncclInvalidArgument>(pointer);
}

// A member's sends to itself must meet their receives in the same group.
void require_paired(const Group& group) {
  std::map<std::pair<Count, int>, int> unpaired;
  for (const auto& [call, stream] : group) {
    if (call.is_transfer() && call.peer == call.member.rank)
      unpaired[{call.member.communicator, call.peer}] += call.kind == Kind::send ? 1 : -1;
  }
  if (std::ranges::any_of(unpaired, [](const auto& each) { return each.second != 0; })) throw ncclInvalidUsage;
}

// A group's transfers on one stream run side by side, and its collectives in turn. Joining keeps the caller.
void launch(Runtime& self, Group group) {
  require_paired(group);
  std::map<Stream*, Tickets> launched;
  std::map<std::pair<Count, int>, Tickets> last_collective;
  Tickets joinings;
  for (auto& [work, handle] : group) {
    if (work.kind == Kind::join) {
      joinings.push_back(self.submit(work, {}));
      continue;
    }
    const int before = std::exchange(self.current, self.ordinal_of(work.member.device));
    Stream& stream = self.stream(handle);
    self.current = before;
    Tickets after = self.predecessors(stream);
    Tickets& last = last_collective[{work.member.communicator, work.member.rank}];
    if (work.is_collective()) after.insert(after.end(), last.begin(), last.end());
    work.shares_launch = work.is_transfer() && launched.contains(&stream);
    launched[&stream].push_back(self.submit(work, after));
    if (work.is_collective()) last = {launched[&stream].back()};
  }
  for (auto& [stream, tickets] : launched) stream->latest = std::move(tickets);
  self.await(joinings);
}

void end_group(Runtime& self) {
  if (self.group_depth == 0) throw ncclInvalidUsage;
  if (--self.group_depth > 0) return;
  Group group = std::exchange(self.grouped, {});
  if (self.group_error != ncclSuccess) throw std::exchange(self.group_error, ncclSuccess);
  launch(self, std::move(group));
}

// A call outside a group is a group of one. If a call is refused, so is all of its group when that ends.
template <typename Body>
void in_group(Runtime& self, Body body) {
  ncclResult_t result = ncclSuccess;
  ++self.group_depth;
  try {
    body();
  } catch (const ncclResult_t error) {
    self.group_error = result = error;
  } catch (const cudaError_t) {
    self.group_error = result = ncclUnhandledCudaError;
  }
  end_group(self);
  if (result != ncclSuccess) throw result;
}

Count new_unique_id(Runtime& self) {
  return Count{self.port.identity().rank} << 32 | reinterpret_cast<Count>(self.new_handle<void*>());
}

void join(Runtime& self, ncclComm_t* comm, const Member& member) {
  answer(comm) = nullptr;
  if (member.rank < 0 || member.rank >= member.size || member.size > 1 << 20) throw ncclInvalidArgument;
  *comm = self.new_handle<ncclComm_t>();
  self.grouped.push_back({{.kind = Kind::join, .member = self.members[*comm] = member}, nullptr});
}

void join_all(Runtime& self, ncclComm_t* comms, int count, const int* devices) {
  if (comms == nullptr || count < 0) throw ncclInvalidArgument;
  std::vector<int> chosen;
  for (int rank = 0; rank < count; ++rank) {
    const int device = self.device_numbered(devices != nullptr ? devices[rank] : rank);
    if (std::ranges::count(chosen, device) != 0) throw ncclInvalidUsage;
    chosen.push_back(device);
  }
  const Count unique_id = new_unique_id(self);
  in_group(self, [&] {
    for (int rank = 0; rank < count; ++rank) join(self, &comms[rank], {unique_id, count, rank, chosen[rank]});
  });
}

struct Call {
  Kind kind;
  const void* input;
  void* output;
  size_t count;
  ncclDataType_t type;
  ncclRedOp_t op = ncclSum;
  int peer = 0;
  int root = 0;
};

port::NcclCall checked(Runtime& self, const Call& call, ncclComm_t comm) {
  using enum port::Element;
  using enum port::Operator;
  constexpr std::array elements = {int8, uint8, int32, uint32, int64, uint64, float16, float32, float64, bfloat16};
  constexpr std::array<Bytes, elements.size()> sizes = {1, 1, 4, 4, 8, 8, 2, 4, 8, 2};
  constexpr std::array operators = {sum, product, max, min, sum};
  const Member& member = member_of(self, comm);
  if (static_cast<unsigned>(call.type) >= elements.size() || static_cast<unsigned>(call.op) >= operators.size() ||
      std::min(call.peer, call.root) < 0 || std::max(call.peer, call.root) >= member.size)
    throw ncclInvalidArgument;
  const Bytes bytes = static_cast<Bytes>(call.count) * sizes[call.type];
  const auto require = [&](const void* buffer, bool has_all_blocks) {
    if (bytes != 0 && self.allocation_of(buffer, has_all_blocks ? bytes * member.size : bytes) == nullptr)
      throw ncclInvalidArgument;
  };
  const bool is_root = member.rank == call.root;
  if (call.kind != Kind::receive && (call.kind != Kind::broadcast || is_root))
    require(call.input, call.kind == Kind::reduce_scatter);
  if (call.kind != Kind::send && (call.kind != Kind::reduce || is_root))
    require(call.output, call.kind == Kind::all_gather);
  return {.kind = call.kind,
          .member = member,
          .input = reinterpret_cast<Address>(call.input),
          .output = reinterpret_cast<Address>(call.output),
          .bytes = bytes,
          .peer = call.peer,
          .root = call.root,
          .built_in = operators[call.op],
          .element = elements[call.type],
          .averages = call.op == ncclAvg};
}

void operate(Runtime& self, const Call& call, ncclComm_t comm, cudaStream_t stream) {
  in_group(self, [&] {
    const port::NcclCall work = checked(self, call, comm);
    self.stream(stream);
    self.grouped.emplace_back(work, stream);
  });
}

}  // namespace

const char* ncclGetErrorString(ncclResult_t result) {
  constexpr std::array texts = {"no error",         "unhandled cuda error", "unhandled system error", "internal error",
                                "invalid argument", "invalid usage",        "remote error",           "in progress"};
  return static_cast<unsigned>(result) < texts.size() ? texts[result] : "unknown result code";
}

ncclResult_t ncclGetVersion(int* version) { MPIEMU_CALL(ncclResult_t, answer(version) = NCCL_VERSION_CODE); }

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  MPIEMU_CALL(ncclResult_t, const Count unique_id = new_unique_id(self);
              std::memcpy(&(answer(id) = {}), &unique_id, sizeof unique_id));
}

ncclResult_t ncclCommInitRank(ncclComm_t* comm, int ranks, ncclUniqueId id, int rank) {
  Count unique_id = 0;
  std::memcpy(&unique_id, &id, sizeof unique_id);
  MPIEMU_CALL(ncclResult_t, in_group(self, [&] { join(self, comm, {unique_id, ranks, rank, self.current_device()}); }));
}

ncclResult_t ncclCommInitAll(ncclComm_t* comms, int count, const int* devices) {
  MPIEMU_CALL(ncclResult_t, join_all(self, comms, count, devices));
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  MPIEMU_CALL(ncclResult_t, if (comm != nullptr) self.synchronize(member_of(self, comm).device);
              self.members.erase(comm));
}

ncclResult_t ncclCommCount(ncclComm_t comm, int* count) {
  MPIEMU_CALL(ncclResult_t, answer(count) = member_of(self, comm).size);
}
ncclResult_t ncclCommUserRank(ncclComm_t comm, int* rank) {
  MPIEMU_CALL(ncclResult_t, answer(rank) = member_of(self, comm).rank);
}
ncclResult_t ncclCommCuDevice(ncclComm_t comm, int* device) {
  MPIEMU_CALL(ncclResult_t, answer(device) = self.ordinal_of(member_of(self, comm).device));
}
ncclResult_t ncclGroupStart() { MPIEMU_CALL(ncclResult_t, ++self.group_depth); }

ncclResult_t ncclGroupEnd() { MPIEMU_CALL(ncclResult_t, end_group(self)); }

ncclResult_t ncclSend(const void* input, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
  MPIEMU_CALL(ncclResult_t, operate(self, {Kind::send, input, nullptr, count, type, ncclSum, peer}, comm, stream));
}

ncclResult_t ncclRecv(void* output, size_t count, ncclDataType_t type, int peer, ncclComm_t comm, cudaStream_t stream) {
  MPIEMU_CALL(ncclResult_t, operate(self, {Kind::receive, nullptr, output, count, type, ncclSum, peer}, comm, stream));
}

ncclResult_t ncclBcast(void* buffer, size_t count, ncclDataType_t type, int root, ncclComm_t comm,
                       cudaStream_t stream) {
  return ncclBroadcast(buffer, buffer, count, type, root, comm, stream);
}

ncclResult_t ncclBroadcast(const void* input, void* output, size_t count, ncclDataType_t type, int root,
                           ncclComm_t comm, cudaStream_t stream) {
  MPIEMU_CALL(ncclResult_t,
              operate(self, {Kind::broadcast, input, output, count, type, ncclSum, 0, root}, comm, stream));
}

ncclResult_t ncclReduce(const void* input, void* output, size_t count, ncclDataType_t type, ncclRedOp_t op, int root,
                        ncclComm_t comm, cudaStream_t stream) {
  MPIEMU_CALL(ncclResult_t, operate(self, {Kind::reduce, input, output, count, type, op, 0, root}, comm, stream));
}

ncclResult_t ncclAllReduce(const void* input, void* output, size_t count, ncclDataType_t type, ncclRedOp_t op,
                           ncclComm_t comm, cudaStream_t stream) {
  MPIEMU_CALL(ncclResult_t, operate(self, {Kind::all_reduce, input, output, count, type, op}, comm, stream));
}

ncclResult_t ncclAllGather(const void* input, void* output, size_t count, ncclDataType_t type, ncclComm_t comm,
                           cudaStream_t stream) {
  MPIEMU_CALL(ncclResult_t, operate(self, {Kind::all_gather, input, output, count, type}, comm, stream));
}

ncclResult_t ncclReduceScatter(const void* input, void* output, size_t count, ncclDataType_t type, ncclRedOp_t op,
                               ncclComm_t comm, cudaStream_t stream) {
  MPIEMU_CALL(ncclResult_t, operate(self, {Kind::reduce_scatter, input, output, count, type, op}, comm, stream));
}
