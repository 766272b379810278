// Errors, and choosing and describing devices.
#include <algorithm>

#include "cuda/runtime.hpp"

using namespace mpiemu::cuda;

namespace {

std::pair<const char*, const char*> words_for(cudaError_t error) {
#define WORDS(name, text)         \
  case name: return { #name, text \
    }
  switch (error) {
    WORDS(cudaSuccess, "no error");
    WORDS(cudaErrorInvalidValue, "invalid argument");
    WORDS(cudaErrorMemoryAllocation, "out of memory");
    WORDS(cudaErrorInvalidMemcpyDirection, "invalid direction for a copy");
    WORDS(cudaErrorNoDevice, "no GPU is visible; the platform needs a gpu section, as reedbush-h has");
    WORDS(cudaErrorInvalidDevice, "invalid device ordinal");
    WORDS(cudaErrorPeerAccessUnsupported, "these devices have no peer access");
    WORDS(cudaErrorInvalidResourceHandle, "invalid resource handle");
    WORDS(cudaErrorNotReady, "device not ready");
    WORDS(cudaErrorPeerAccessAlreadyEnabled, "peer access is enabled already");
    WORDS(cudaErrorPeerAccessNotEnabled, "peer access is not enabled");
    WORDS(cudaErrorHostMemoryAlreadyRegistered, "the memory is registered already");
    WORDS(cudaErrorHostMemoryNotRegistered, "the memory is not registered");
  }
  return {"unrecognized error code", "unrecognized error code"};
}

void enable_peer_access(Runtime& self, int ordinal, unsigned flags) {
  const std::pair both(self.current_device(), self.device_numbered(ordinal));
  if (flags != 0) throw cudaErrorInvalidValue;
  if (both.first == both.second) throw cudaErrorInvalidDevice;
  if (!self.facts.peer_copies) throw cudaErrorPeerAccessUnsupported;
  if (!self.peers.insert(both).second) throw cudaErrorPeerAccessAlreadyEnabled;
}

// No kernel runs, so the figures that only kernels depend on are the same for every GPU.
cudaDeviceProp properties_of(const Runtime& self, int device) {
  cudaDeviceProp properties{"", static_cast<size_t>(self.facts.memory), 8, 0, 108, 32, 1024, 1, 1, 2, device};
  std::ranges::copy(self.facts.name, properties.name);
  return properties;
}

void reset(Runtime& self) {
  const int device = self.current_device();
  self.synchronize(device);
  for (const auto& [address, allocation] : std::map(self.allocations)) {
    if (allocation.device == device) self.release(reinterpret_cast<void*>(address), true);
  }
  std::erase_if(self.streams, [&](const auto& each) { return each.second.device == device; });
  std::erase_if(self.peers, [&](const auto& each) { return each.first == device; });
}

}  // namespace

const char* cudaGetErrorName(cudaError_t error) { return words_for(error).first; }
const char* cudaGetErrorString(cudaError_t error) { return words_for(error).second; }

cudaError_t cudaPeekAtLastError() {
  MPIEMU_CALL(cudaError_t, if (self.last_error != cudaSuccess) throw self.last_error);
}

cudaError_t cudaGetLastError() {
  const cudaError_t error = cudaPeekAtLastError();
  static_cast<Runtime*>(mpiemu::port::current_port().device_state)->last_error = cudaSuccess;
  return error;
}

cudaError_t cudaRuntimeGetVersion(int* version) { MPIEMU_CALL(cudaError_t, out(version) = CUDART_VERSION); }
cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }

cudaError_t cudaGetDeviceCount(int* count) {
  MPIEMU_CALL(cudaError_t, out(count) = static_cast<int>(self.visible.size()); self.device_numbered(0));
}

cudaError_t cudaGetDevice(int* device) {
  MPIEMU_CALL(cudaError_t, out(device) = self.ordinal_of(self.current_device()));
}
cudaError_t cudaSetDevice(int device) {
  MPIEMU_CALL(cudaError_t, self.current = self.ordinal_of(self.device_numbered(device)));
}
cudaError_t cudaSetDeviceFlags(unsigned /*flags*/) { MPIEMU_CALL(cudaError_t, self.current_device()); }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  MPIEMU_CALL(cudaError_t, out(properties) = properties_of(self, self.device_numbered(device)));
}

cudaError_t cudaDeviceSynchronize() { MPIEMU_CALL(cudaError_t, self.synchronize(self.current_device())); }
cudaError_t cudaDeviceReset() { MPIEMU_CALL(cudaError_t, reset(self)); }

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  MPIEMU_CALL(cudaError_t,
              out(can) = self.device_numbered(device) != self.device_numbered(peer) && self.facts.peer_copies);
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  MPIEMU_CALL(cudaError_t, enable_peer_access(self, peer, flags));
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  MPIEMU_CALL(cudaError_t, if (self.peers.erase({self.current_device(), self.device_numbered(peer)}) ==
                               0) throw cudaErrorPeerAccessNotEnabled);
}

cudaError_t cudaLaunchKernel(const void*, dim3, dim3, void**, size_t, cudaStream_t) {
  MPIEMU_CALL(cudaError_t, self.port.fail(1, "mpiemu models copies and communication, and cannot run kernels"));
}
