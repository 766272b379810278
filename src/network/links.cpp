#include "network/links.hpp"

#include "base/error.hpp"

namespace mpiemu::network {

LinkId Links::add(Count count, Rate bandwidth, Time latency, bool shared) {
  const LinkId first = size();
  if (count > most - first) throw Error("the platform has more than {} links, which is the limit", most);
  links_.insert(links_.end(), count,
                Link{.picoseconds_per_byte = 1e12 / bandwidth.bytes_per_second,
                     .latency = latency,
                     .shared = shared && bandwidth.limited()});
  return first;
}

}  // namespace mpiemu::network
