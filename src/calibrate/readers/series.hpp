#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/collective.hpp"
#include "platform/machine.hpp"

namespace mpiemu::calibrate {

// What a benchmark times. docs/calibration.md describes each loop.
enum class Pattern : std::uint8_t {
  pingpong,
  isend_pingpong,
  ssend_pingpong,
  fresh_pingpong,
  send_call,
  stream,
  two_way_stream,
  sendrecv,
  many_to_one,
  one_to_many,
  collective,
  // These are read off, and not simulated. The size is the limit, the amount of work, or the cache's.
  eager_limit,
  isend_eager_limit,
  reduce,
  copy,
  compute,
  core_kernel,
  triad,
  page_fault,
  l2_cache,
  l3_cache,
};

inline constexpr std::array<std::string_view, 21> pattern_names = {
    "pingpong",          "isend_pingpong", "ssend_pingpong", "fresh_pingpong", "send_call",   "stream",
    "two_way_stream",    "sendrecv",       "many_to_one",    "one_to_many",    "collective",  "eager_limit",
    "isend_eager_limit", "reduce_local",   "copy",           "compute",        "core_kernel", "triad",
    "page_fault",        "l2_cache",       "l3_cache"};

constexpr bool is_simulated(Pattern pattern) { return pattern <= Pattern::collective; }
// Pairs of ranks at one distance. The other simulated patterns take all ranks of a job.
constexpr bool is_between_pairs(Pattern pattern) {
  return pattern <= Pattern::two_way_stream || pattern == Pattern::eager_limit || pattern == Pattern::isend_eager_limit;
}

// How a benchmark was run. A file may say some of it, and the user's labels the rest.
struct Setup {
  std::optional<Pattern> pattern;
  Collective collective = Collective::barrier;
  std::string algorithm;  // if one was forced
  std::optional<platform::Distance> distance;
  std::optional<int> ranks;
  std::optional<int> nodes;
  std::optional<int> ranks_per_node;
  std::optional<platform::MapBy> map_by;
  std::string buffers;  // of a pair with GPUs: D for device or H for host, for the first rank and the second

  // Such as "pingpong" or "bcast".
  std::string benchmark() const;
  // Such as "bcast chain, 8 ranks by socket".
  std::string text() const;
  auto operator<=>(const Setup&) const = default;
};

// The times of one setup by size in bytes. Each is the median of all that were read.
struct Series {
  Setup setup;
  std::map<Bytes, double> seconds;
};

}  // namespace mpiemu::calibrate
