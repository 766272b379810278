// Allocating and copying.
#include "cuda/runtime.hpp"

using namespace mpiemu;
using namespace mpiemu::cuda;

namespace {

Bytes bytes(size_t size) { return static_cast<Bytes>(size); }
int device_of(const Allocation* allocation) { return allocation == nullptr ? -1 : allocation->device; }

// The calls with and without "Async" in their names, and cudaMemcpyPeer.
enum class Form : std::uint8_t { async, plain, peer };

// By the manual's "API synchronization behavior". A copy of pageable memory or within the host always keeps the caller,
// and one between devices never does.
void copy(Runtime& self, void* to, const void* from, size_t size, cudaMemcpyKind kind, cudaStream_t stream, Form form) {
  Stream& on = self.stream(stream);
  if (kind < cudaMemcpyHostToHost || kind > cudaMemcpyDefault) throw cudaErrorInvalidMemcpyDirection;
  if (size == 0) return;
  const Allocation* const source = self.allocation_of(from, bytes(size));
  const Allocation* const target = self.allocation_of(to, bytes(size));
  port::DeviceCopy work{.from = reinterpret_cast<Address>(from),
                        .to = reinterpret_cast<Address>(to),
                        .bytes = bytes(size),
                        .from_device = device_of(source),
                        .to_device = device_of(target)};
  const bool needs_source = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
  const bool needs_target = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
  if (from == nullptr || to == nullptr || (needs_source && work.from_device < 0) ||
      (needs_target && work.to_device < 0))
    throw cudaErrorInvalidValue;
  const bool is_pageable = source == nullptr || target == nullptr;
  const bool is_between_devices = work.from_device >= 0 && work.to_device >= 0;
  work.is_staged = is_pageable || (is_between_devices && !self.peers.contains({work.from_device, work.to_device}) &&
                                   !self.peers.contains({work.to_device, work.from_device}));
  if (form == Form::peer || (form == Form::plain && is_between_devices && work.from_device != work.to_device))
    return self.enqueue_alone(work, {on.device, work.from_device, work.to_device});
  const bool is_within_host = work.from_device < 0 && work.to_device < 0;
  const auto ticket = self.enqueue(work, on);
  if (is_pageable || is_within_host || (form == Form::plain && !is_between_devices)) self.await({ticket});
}

void fill(Runtime& self, void* memory, int value, size_t size, cudaStream_t stream, Form form) {
  Stream& on = self.stream(stream);
  if (size == 0) return;
  const Allocation* const target = self.allocation_of(memory, bytes(size));
  if (target == nullptr) throw cudaErrorInvalidValue;
  const auto ticket = self.enqueue(
      port::DeviceFill{reinterpret_cast<Address>(memory), bytes(size), target->device, static_cast<std::byte>(value)},
      on);
  if (form == Form::plain && target->device < 0) self.await({ticket});
}

void copy_to_peer(Runtime& self, void* to, int to_device, const void* from, int from_device, size_t size,
                  cudaStream_t stream, Form form) {
  self.device_numbered(to_device);
  self.device_numbered(from_device);
  copy(self, to, from, size, cudaMemcpyDeviceToDevice, stream, form);
}

void pin(Runtime& self, void* memory, size_t size) {
  if (memory == nullptr || size == 0) throw cudaErrorInvalidValue;
  const auto start = reinterpret_cast<Address>(memory);
  const auto next = self.allocations.upper_bound(start);
  if (self.allocation_of(memory, 1) != nullptr || (next != self.allocations.end() && next->first - start < size))
    throw cudaErrorHostMemoryAlreadyRegistered;
  self.allocations[start] = {bytes(size), -1, false};
}

void unpin(Runtime& self, void* memory) {
  const auto found = self.allocations.find(reinterpret_cast<Address>(memory));
  if (found == self.allocations.end() || found->second.is_ours) throw cudaErrorHostMemoryNotRegistered;
  self.allocations.erase(found);
}

cudaPointerAttributes attributes_of(const Runtime& self, void* pointer) {
  const Allocation* const found = self.allocation_of(pointer, 1);
  if (found == nullptr) return {cudaMemoryTypeUnregistered, -2, nullptr, pointer};
  if (found->device < 0) return {cudaMemoryTypeHost, self.current, pointer, pointer};
  return {cudaMemoryTypeDevice, self.ordinal_of(found->device), pointer, nullptr};
}

}  // namespace

cudaError_t cudaMalloc(void** memory, size_t size) {
  MPIEMU_CALL(cudaError_t, out(memory) = self.allocate(bytes(size), self.current_device()));
}
cudaError_t cudaFree(void* memory) { MPIEMU_CALL(cudaError_t, self.release(memory, true)); }
cudaError_t cudaMallocHost(void** memory, size_t size) {
  MPIEMU_CALL(cudaError_t, out(memory) = self.allocate(bytes(size), -1));
}
cudaError_t cudaHostAlloc(void** memory, size_t size, unsigned /*flags*/) { return cudaMallocHost(memory, size); }
cudaError_t cudaFreeHost(void* memory) { MPIEMU_CALL(cudaError_t, self.release(memory, false)); }
cudaError_t cudaHostRegister(void* memory, size_t size, unsigned /*flags*/) {
  MPIEMU_CALL(cudaError_t, pin(self, memory, size));
}
cudaError_t cudaHostUnregister(void* memory) { MPIEMU_CALL(cudaError_t, unpin(self, memory)); }

cudaError_t cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  MPIEMU_CALL(cudaError_t, out(free_bytes) = self.facts.memory - self.used_on(self.current_device());
              out(total_bytes) = self.facts.memory);
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  MPIEMU_CALL(cudaError_t, out(attributes) = attributes_of(self, const_cast<void*>(pointer)));
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  MPIEMU_CALL(cudaError_t, copy(self, to, from, size, kind, nullptr, Form::plain));
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind, cudaStream_t stream) {
  MPIEMU_CALL(cudaError_t, copy(self, to, from, size, kind, stream, Form::async));
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t size) {
  MPIEMU_CALL(cudaError_t, copy_to_peer(self, to, to_device, from, from_device, size, nullptr, Form::peer));
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t size,
                                cudaStream_t stream) {
  MPIEMU_CALL(cudaError_t, copy_to_peer(self, to, to_device, from, from_device, size, stream, Form::async));
}

cudaError_t cudaMemset(void* memory, int value, size_t size) {
  MPIEMU_CALL(cudaError_t, fill(self, memory, value, size, nullptr, Form::plain));
}

cudaError_t cudaMemsetAsync(void* memory, int value, size_t size, cudaStream_t stream) {
  MPIEMU_CALL(cudaError_t, fill(self, memory, value, size, stream, Form::async));
}
