#pragma once

#include <span>

#include "compute/call_times.hpp"
#include "compute/details.hpp"
#include "compute/host_speed.hpp"
#include "compute/traffic.hpp"

namespace mpiemu::compute {

// What samples have shown of bursts that end at one call, open alike and last about as long, on whichever rank.
struct Kind {
  // Times within this factor of a sample's may be those of the same work, and within that one, of similar work.
  static constexpr double same = 1.3;
  static constexpr double similar = 2;
  static constexpr double least_warm_share = 0.2;

  struct Sampled {
    double share;       // of the burst's time
    double moving = 0;  // the host's picoseconds for the data
    double plain = 0;   // its share, times its plain share
    ByDistance traffic{};
    float unseen = 0;
  };

  Site from = 0;
  Site to = 0;
  float opening = Burst::unknown_opening;
  double sampled_time = 0;  // of all its threads together
  double first_share = 1;   // of that, the first thread's, which is the one sampled
  // It was sampled on data that the sampler had not met, so its distances are guesses.
  bool is_tentative = true;
  bool is_aside = false;  // so no later sample of that rank will settle them
  int unseen_bin = 0;
  int samples = 0;
  bool is_mixed = false;  // they differ, and it has their mean
  bool is_timed = false;  // by the sampled rank's own repetitions
  std::array<Sampled, Phase::most> phases{};
  std::array<double, 3> times_per_byte{};  // the host's own cache, shared cache and memory
  double warm_share = 1;
  int rank = -1;                              // that was sampled
  int beat = 0;                               // and when
  double blocks = 0;                          // of code that it ran
  std::vector<double> own_times;              // that one's, and its next few
  std::vector<double> estimates;              // of its samples, until it is timed
  std::size_t seen_before = 0;                // bursts at its call, at the last sample
  std::array<std::vector<double>, 2> trials;  // one rank's times with cold caches, and with warm ones
  Traffic traffic;

  double bytes_beyond(double cache) const;

  // A sample's own time is an estimate. These have better ones, from the best down: from the rhythm of the sampled
  // rank, from its next bursts, and from other ranks'. The second returns whether it changed the time.
  void add_sample(const Burst& burst, bool is_by_rhythm, std::span<const Phase> sampled, HostSpeed& host);
  bool add_repetition(double time, bool has_rhythm);
  void take_time_from(const CallTimes& call);

  // Returns the warm share that the trials now show, if there are enough. `usual` is the time without one.
  std::optional<double> add_trial(double time, double usual, bool is_warm);

  void take_distances_from(const Kind& twin);
  void move_unseen_to(int bin);

  // After any change.
  void work_out_traffic(const CallTimes& call);
};

}  // namespace mpiemu::compute
