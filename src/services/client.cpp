#include "services/client.hpp"

namespace mpiemu::services {

void Client::await(std::span<const port::RequestId> awaited, port::Need need) {
  waits_ = waits_ % INT32_MAX + 1;
  int open = 0;
  for (const port::RequestId id : awaited) {
    requests[id].awaited_in = waits_;
    open += requests[id].is_complete ? 0 : 1;
  }
  needed_ = need == port::Need::all && !awaited.empty() ? open : static_cast<int>(open == std::ssize(awaited));
}

void Client::complete(port::RequestId request, const port::Status& status) {
  replies.emplace<port::Completed>(request, status);
  Request& done = requests[request];
  done.is_complete = true;
  done.collective.reset();
  ++completions;
  if ((std::exchange(done.awaited_in, 0) == waits_ && needed_ > 0 && --needed_ == 0) || wakes_for_any)
    processor.signal();
}

[[gnu::flatten]] void Client::completed(int request, const transport::Receipt& receipt) {
  complete(request, {receipt.sender_label, receipt.tag, receipt.bytes, receipt.truncated, receipt.cancelled});
}

}  // namespace mpiemu::services
