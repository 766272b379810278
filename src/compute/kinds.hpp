#pragma once

#include <deque>
#include <map>
#include <optional>
#include <span>

#include "compute/burst.hpp"
#include "compute/details.hpp"
#include "compute/host_speed.hpp"
#include "compute/traffic.hpp"

namespace mpiemu::compute {

// What samples have shown of the program's bursts. Those that end at one call, open alike and last about as long are of
// one kind, on whichever rank they run.
class Kinds {
 public:
  struct Sampled {
    double share;       // of the burst's time
    double moving = 0;  // the host's picoseconds for the data
    double plain = 0;   // its share, times its plain share
    ByDistance traffic{};
    float unseen = 0;
  };
  struct Kind {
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
  };

  // Of a burst that ran in the program's own code.
  void add_time(int rank, const Burst& burst, Beat beat, double first_share);
  // What such bursts have lately taken at that call, if any was like it.
  std::optional<double> usual_time(const Burst& burst, double tolerance) const;

  // The same, but only if there are so many, and most of them agree closely.
  std::optional<double> agreed_time(const Burst& burst, double tolerance, std::size_t least) const;

  // `is_timed` says that the rank's rhythm has given the burst its time.
  const Kind& add_sample(int rank, const Burst& burst, bool is_timed, Beat beat, std::span<const Phase> phases,
                         const Details& details, HostSpeed& host);
  // A burst of the sampled rank, which usually takes `usual` there. Returns its kind, if it has one.
  const Kind* add_trial(const Burst& burst, double usual, bool is_warm);
  void add(Kind kind);

  static bool open_alike(float a, float b);

  // The nearest kind, if there is any at that call. It stays valid.
  struct Match {
    Kind* kind = nullptr;
    bool is_close = false;
    bool is_rough = true;  // no kind takes nearly as long
  };
  Match find(const Burst& burst) const;

  const std::deque<Kind>& all() const { return kinds_; }

 private:
  struct AtCall {
    std::vector<Kind*> kinds;
    std::array<float, 16> times{};
    std::array<float, 16> first_shares{};
    std::array<float, 16> openings{};
    std::size_t count = 0;
  };

  std::vector<double> times_like(const Burst& burst, double tolerance) const;
  Kind* repeated_by(int rank, const Burst& burst, Beat beat) const;
  Kind* with_same_work(const Burst& burst, double blocks, double tolerance) const;
  void correct_time(Kind& kind, const Burst& burst, Beat beat) const;
  void settle_twins(Kind& sampled);
  void extend_footprint(Bytes footprint);
  void work_out_traffic(Kind& kind) const;

  std::deque<Kind> kinds_;
  std::map<Site, AtCall> calls_;
  int footprint_bin_ = 0;  // the largest of any rank
};

}  // namespace mpiemu::compute
