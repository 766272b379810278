#include "network/links.hpp"

#include <utility>

#include "base/error.hpp"

namespace mpiemu::network {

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
