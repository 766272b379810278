#include "network/links.hpp"

#include <utility>

#include "base/error.hpp"
#include "platform/closed_queue.hpp"

namespace mpiemu::network {

// A loss of under 1% is not worth sharing out.
double Link::throughput_for(int users, double demand) const {
  const double throughput = platform::closed_queue_throughput(bandwidth().bytes_per_second, users, demand);
  return throughput < 0.99 * demand ? throughput : bandwidth().bytes_per_second;
}

LinkId Links::add(Count count, Rate bandwidth, Time latency, bool shared) {
  const LinkId first = size();
  if (count > most - first) throw Error("the platform has more than {} links, which is the limit", most);
  size_ += static_cast<LinkId>(count);
  unbuilt_.emplace_back(count, Link{.picoseconds_per_byte = 1e12 / bandwidth.bytes_per_second,
                                    .latency = latency,
                                    .shared = shared && bandwidth.limited()});
  return first;
}

void Links::build() {
  links_.reserve(size_);
  for (const auto& [count, link] : std::exchange(unbuilt_, {})) links_.insert(links_.end(), count, link);
}

}  // namespace mpiemu::network
