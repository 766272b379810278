// Streams and events.
#include "cuda/runtime.hpp"

using namespace mpiemu;
using namespace mpiemu::cuda;

namespace {

Tickets marks_of(const Event& event) { return event.mark ? Tickets{event.mark} : Tickets{}; }

void require_ended(Runtime& self, const Tickets& tickets) {
  if (!self.await(tickets, port::WaitMode::poll)) throw cudaErrorNotReady;
}

// An event that will never have a time is an error even while the other is not ready.
Time time_between(Runtime& self, const Event& start, const Event& end) {
  if (!start.mark || !start.has_timing || !end.mark || !end.has_timing) throw cudaErrorInvalidResourceHandle;
  require_ended(self, {start.mark, end.mark});
  return end.mark->ended_at - start.mark->ended_at;
}

// What a destroyed stream still has to do, its device's default stream sees through.
void destroy(Runtime& self, cudaStream_t stream) {
  if (stream == nullptr) throw cudaErrorInvalidResourceHandle;
  Tickets& kept = self.default_stream(self.stream(stream).device).latest;
  std::ranges::copy(self.stream(stream).latest, std::back_inserter(kept));
  self.streams.erase(stream);
}

}  // namespace

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, cudaStreamDefault); }

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  MPIEMU_CALL(cudaError_t, self.streams[out(stream) = self.new_handle<cudaStream_t>()] = {
                               self.current_device(), (flags & cudaStreamNonBlocking) == 0});
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) { MPIEMU_CALL(cudaError_t, destroy(self, stream)); }

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  MPIEMU_CALL(cudaError_t, self.await(self.unfinished(stream)));
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  MPIEMU_CALL(cudaError_t, require_ended(self, self.unfinished(stream)));
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  MPIEMU_CALL(cudaError_t,
              std::ranges::copy(marks_of(self.event(event)), std::back_inserter(self.stream(stream).latest)));
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  MPIEMU_CALL(cudaError_t,
              self.events[out(event) = self.new_handle<cudaEvent_t>()] = {(flags & cudaEventDisableTiming) == 0});
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  MPIEMU_CALL(cudaError_t, self.event(event); self.events.erase(event));
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  MPIEMU_CALL(cudaError_t, Event& recorded = self.event(event);
              recorded.mark = self.enqueue(port::DeviceMark{}, self.stream(stream)));
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  MPIEMU_CALL(cudaError_t, self.await(marks_of(self.event(event))));
}
cudaError_t cudaEventQuery(cudaEvent_t event) {
  MPIEMU_CALL(cudaError_t, require_ended(self, marks_of(self.event(event))));
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  MPIEMU_CALL(cudaError_t, out(milliseconds) = static_cast<float>(
                               1e3 * to_seconds(time_between(self, self.event(start), self.event(end)))));
}
