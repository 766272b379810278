#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <set>

#include "base/function_table.hpp"
#include "cuda/nccl.h"
#include "port/port.hpp"

namespace mpiemu::cuda {

using Work = port::DeviceWork::What;

// Work that has been handed to the simulator.
struct Ticket {
  port::WorkId id{};
  port::RequestId request = 0;
  bool has_ended = false;
  Time ended_at{};
};
using Tickets = std::vector<std::shared_ptr<Ticket>>;

struct Stream {
  int device = 0;
  bool waits_for_default = true;
  Tickets latest;  // what its next work comes after
};

struct Event {
  bool has_timing = true;
  std::shared_ptr<Ticket> mark;
};

struct Allocation {
  Bytes size = 0;
  int device = -1;  // or pinned on the host
  bool is_ours = true;
};

// One rank's CUDA runtime. Devices are numbered as the node has them. Members throw cudaError_t.
class Runtime {
 public:
  explicit Runtime(port::Port& its_port);

  // From the program's number to the node's, and back.
  int device_numbered(int ordinal) const;
  int ordinal_of(int device) const;
  int current_device() const { return device_numbered(current); }

  // Null for pageable memory. A range that leaves its allocation is invalid.
  const Allocation* allocation_of(const void* address, Bytes size) const;
  void* allocate(Bytes size, int device);
  void release(void* memory, bool on_device);
  Bytes used_on(int device) const;

  Stream& stream(cudaStream_t handle);
  Stream& default_stream(int device) { return default_streams_.try_emplace(device, Stream{device}).first->second; }
  Event& event(cudaEvent_t handle);
  // What work given to the stream now must come after, with the default stream's rule.
  Tickets predecessors(const Stream& on) const;
  std::shared_ptr<Ticket> submit(const Work& work, const Tickets& after);
  std::shared_ptr<Ticket> enqueue(const Work& work, Stream& on);
  // Work that comes after all that these devices have been given, and before all that they will be.
  void enqueue_alone(const Work& work, const std::set<int>& devices);
  // What must end before the stream counts as idle.
  Tickets unfinished(cudaStream_t handle);
  bool await(const Tickets& tickets, port::WaitMode mode = port::WaitMode::block);
  void synchronize(int device) { await(latest_on(device)); }

  template <typename Handle>
  Handle new_handle() {
    return reinterpret_cast<Handle>(next_handle_ += 16);
  }

  port::Port& port;
  port::GpuFacts facts;
  std::vector<int> visible;
  int current = 0;
  cudaError_t last_error = cudaSuccess;
  std::map<Address, Allocation> allocations;
  std::set<std::pair<int, int>> peers;
  std::map<cudaStream_t, Stream> streams;
  std::map<cudaEvent_t, Event> events;

  std::map<ncclComm_t, port::NcclMember> members;
  int group_depth = 0;
  ncclResult_t group_error = ncclSuccess;
  std::vector<std::pair<port::NcclCall, cudaStream_t>> grouped;

 private:
  void finish(port::RequestId request);
  Tickets latest_on(int device);

  std::map<int, Stream> default_streams_;
  std::map<int, std::shared_ptr<Ticket>> alone_;  // by device, the latest from enqueue_alone()
  Tickets open_;
  Count works_ = 0;
  Address next_handle_ = 0;
};

// The scope of one call of CUDA's or NCCL's.
class Entry {
 public:
  Entry(FunctionId function, const void* caller);
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;
  ~Entry() { runtime.port.leave(); }

  // Runs the call's body, and turns what it throws into the call's result.
  template <typename Result, typename Body>
  Result run(Body body) {
    try {
      body(runtime);
      return {};
    } catch (const Result error) {
      if constexpr (std::is_same_v<Result, cudaError_t>)
        runtime.last_error = error == cudaErrorNotReady ? runtime.last_error : error;
      return error;
    } catch (const std::conditional_t<std::is_same_v<Result, cudaError_t>, ncclResult_t, cudaError_t>) {
      return static_cast<Result>(ncclUnhandledCudaError);
    }
  }

  Runtime& runtime;
};

// It does not compile for a name that base/functions.txt lacks.
consteval FunctionId id_of(std::string_view name) {
  return std::ranges::find(function_table, name, &ApiFunction::name)->id;
}

// The body of a function, in which `self` is the rank's Runtime.
#define MPIEMU_CALL(Result, ...)                                                                               \
  return Entry(id_of(__func__), __builtin_return_address(0)).run<Result>([&]([[maybe_unused]] Runtime& self) { \
    __VA_ARGS__;                                                                                               \
  })

template <auto if_null = cudaErrorInvalidValue, typename Value>
Value& out(Value* pointer) {
  if (pointer == nullptr) throw if_null;
  return *pointer;
}

}  // namespace mpiemu::cuda
