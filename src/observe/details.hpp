#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/units.hpp"

namespace mpiemu::observe {

// What a report shows beyond the Result. Its size is bounded, however long the run.
struct Details {
  enum Part : std::uint8_t { compute, overhead, latency, bandwidth, contention };
  static constexpr std::array<const char*, 5> part_names = {"compute", "MPI overhead", "latency", "bandwidth",
                                                            "contention"};

  // In MPI, a rank waits while its partner has yet to act. All else there is transfer.
  struct RankTime {
    double compute = 0;
    double transfer = 0;
    double waiting = 0;
  };
  struct Site {
    std::string function;
    std::string module;  // empty in a replay
    Address offset = 0;
    Count calls = 0;
    double seconds = 0;  // mean over ranks
  };
  // Where a rank has too many calls, neighbours are merged under the name of the longer.
  struct Span {
    double start = 0;
    double end = 0;
    double in_mpi = 0;
    int function = 0;
  };
  struct Lane {
    int rank = 0;
    std::vector<Span> spans;
  };
  struct Sizes {
    std::string protocol;
    std::vector<Count> messages;  // by the number of bits in their size
  };
  struct Link {
    std::string name;
    Bytes bytes = 0;
    double busy_seconds = 0;
  };

  std::vector<RankTime> ranks;
  std::vector<Site> sites;  // costliest first
  std::vector<std::string> functions;
  std::vector<Lane> lanes;  // of some ranks, evenly spread
  int ranks_per_cell = 1;
  std::vector<std::vector<Bytes>> traffic;  // by sender and receiver
  std::vector<Sizes> sizes;
  std::vector<Link> links;                // the busiest
  std::array<double, 5> critical_path{};  // seconds by Part
};

}  // namespace mpiemu::observe
