#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "compute/burst.hpp"

// Every exchange waits for its slowest rank, so the host's noise in any rank's burst would hold up all. These take out
// what the stopwatch cannot see.
namespace mpiemu::compute {

inline Site way_of(const Burst& burst) { return burst.from * 0x9E3779B1 + burst.to; }

// The host's timer ticks and those of a virtual machine's own host, which add microseconds to a short burst. One that
// stands out from the others of its site gets their time, as long as that is as rare and as short as interruptions are.
class Interruptions {
 public:
  // How much has been taken out of some ranks' time, and how much more may be.
  class Allowance {
   public:
    void earn(double computed) { computed_ += computed; }
    // It grows with the time computed, but not beyond the limit.
    double left(double share, double limit) {
      spent_ = std::max(spent_ - share * std::exchange(computed_, 0), 0.0);
      return limit - spent_;
    }
    void spend(double time) { spent_ += time; }

   private:
    double computed_ = 0;
    double spent_ = 0;
  };

  // Returns the burst's time without them.
  double filter(const Burst& burst, Allowance& of_rank) {
    const double time = burst.host_picoseconds;
    const Site key = way_of(burst);
    Recent& recent = sites_[key % sites_.size()];
    if (recent.key != key) [[unlikely]]
      recent = {.key = key};
    of_rank.earn(time);
    of_all_.earn(time);
    const double kept = time > shortest && recent.count > 1 ? judge(time, recent, of_rank) : time;
    recent.times[recent.count++ % recent.times.size()] = static_cast<float>(time);
    return kept;
  }

  // For a short burst whose time is an estimate: that of the others of its site, if there are any.
  double usual(const Burst& burst) const;

 private:
  static constexpr double shortest = 1e6;

  struct Recent {
    Site key = 0;
    std::size_t count = 0;
    std::array<float, 8> times{};
  };

  double judge(double time, const Recent& recent, Allowance& of_rank);

  std::array<Recent, 1021> sites_;
  Allowance of_all_;
  double longest_ = 25e6;  // that is believed, which grows as longer ones are seen
};

// The host's changing speed, which spreads the times of long bursts that do the same work. Where a rank's bursts at a
// site repeat, each gets the median of its last few repetitions, unless it differs by more than their spread explains.
class Jitter {
 public:
  // For a burst whose time is an estimate. Nothing unless the rank's earlier bursts there foretell it.
  std::optional<double> expected(int rank, const Burst& burst) const;
  double filter(int rank, const Burst& burst);

  // Of the bursts that were smoothed: their mean distance from their repetitions, as a share.
  double spread() const { return smoothed_ > 0 ? deviation_ / smoothed_ : 0; }

 private:
  // A site in a loop, such as a multigrid cycle's exchange, has bursts of several lengths in turn.
  static constexpr int longest_period = 16;
  static constexpr int repetitions = 4;

  struct Rhythm {
    std::array<double, longest_period + 1> deviations{};  // by period, as running means of logarithms
    std::array<int, longest_period + 1> counts{};
    int period = 0;  // none while the site is irregular
  };
  struct History {
    std::array<float, longest_period * repetitions> times{};
    int count = 0;

    double before(int back) const { return times[(count - back) % times.size()]; }
  };

  static void learn(Rhythm& rhythm, const History& history, double time);
  static std::uint64_t key_of(int rank, const Burst& burst);

  std::unordered_map<std::uint64_t, Rhythm> rhythms_;
  std::unordered_map<std::uint64_t, History> histories_;
  double smoothed_ = 0;
  double deviation_ = 0;
};

}  // namespace mpiemu::compute
