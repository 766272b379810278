#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "compute/burst.hpp"
#include "compute/details.hpp"
#include "compute/host_speed.hpp"

// Every exchange waits for its slowest rank, so the host's noise in any rank's burst would hold up all. These take out
// what the stopwatch cannot see.
namespace mpiemu::compute {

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

  // The same for a long one. A page fault's cost in a virtual machine varies a hundredfold, so a burst that had some
  // gets the time of the others, if the faults can explain the difference.
  double filter(const Burst& burst, Allowance& of_rank, const Details& details);

  // The time of the others of its site, if there are any.
  std::optional<double> usual(const Burst& burst) const;

  // They have been seen to take this share of the host's time. Disturbed caches add to it.
  void expect(double share) { share_of_all_ = 2 * share; }
  double kept() const { return kept_; }

 private:
  static constexpr double shortest = 1e6;

  struct Recent {
    Site key = 0;
    float page_faults = 0;  // of the last long one
    std::size_t count = 0;
    std::array<float, 8> times{};

    double median() const;
    double second_longest() const;
  };

  double judge(double time, const Recent& recent, Allowance& of_rank);

  std::array<Recent, 1021> sites_;
  Allowance of_all_;
  double share_of_all_ = 2 * HostSpeed::usual_interrupted_share;
  double kept_ = 0;
  double longest_ = 25e6;  // that is believed, which grows as longer ones are seen
};

// Spells in which the host's core is slower. Each loop suffers from them to its own degree, from not at all to somewhat
// more than the core kernel does.
class Slowdowns {
 public:
  // A burst may have been slowed so many times. It gets the time expected of it if that is possible, and otherwise
  // loses what the others of its site did.
  double undo(const Burst& burst, double slowdown, std::optional<double> expected);
  // Some spells begin and end between two looks. They are believed in as far as the others make them likely.
  double undo_unseen(const Burst& burst, double own, const Spells& spells);

 private:
  // Bursts are slowed by the core kernel's factor to some power.
  struct Sensitivity {
    int lessons = 0;
    double suffered = 0;  // sums of logarithms
    double exposed = 0;

    bool is_known() const;
    double usual_power() const;
    double highest_power() const;
  };

  std::unordered_map<Site, Sensitivity> of_sites_;
  Sensitivity of_all_;
  Interruptions::Allowance unseen_;
};

// Bursts that are still longer than their repetitions, by as much as a slow spell could explain. They are kept, since
// one run cannot tell whether they are the program's, but the longest of each round holds up all ranks.
class Outliers {
 public:
  void add(const Burst& burst, Beat beat, double expected);
  // By how long they may have delayed the run, if the host added so much to all ranks' bursts together.
  double delay(double added) const { return excess_ > 0 ? delay_ * std::min(added / excess_, 1.0) : 0; }

 private:
  struct Round {
    int number = -1;
    double longest = 0;
  };

  std::unordered_map<Site, Round> rounds_;  // the latest, by call
  double excess_ = 0;
  double delay_ = 0;
};

// The host's lesser changes of speed, which spread the times of long bursts that do the same work. Where a rank's
// bursts at a site repeat, each gets a low time among its last few repetitions, unless it differs by more than their
// spread explains.
class Jitter {
 public:
  // Nothing unless the rank's earlier bursts there foretell it.
  std::optional<double> expected(int rank, const Burst& burst) const;
  // Of a burst that has yet to be filtered.
  Beat beat(int rank, const Burst& burst) const;
  // Only a time that is as it was measured tells how steady the site is.
  double filter(int rank, const Burst& burst, bool is_measured);

  // Of the bursts that were smoothed: their mean distance from their repetitions, as a share.
  double spread() const { return smoothed_ > 0 ? deviation_ / smoothed_ : 0; }

 private:
  // A site in a loop, such as a multigrid cycle's exchange, has bursts of several lengths in turn.
  static constexpr int longest_period = 16;
  static constexpr int most_repetitions = 4;

  struct Rhythm {
    std::array<double, longest_period + 1> deviations{};  // by period, as running means of logarithms
    std::array<int, longest_period + 1> counts{};
    int period = 0;  // none while the site is irregular
  };
  struct History {
    std::array<float, longest_period * most_repetitions> times{};
    int count = 0;

    double before(int back) const { return times[(count - back) % times.size()]; }
    std::vector<double> repetitions(int period) const;
  };

  static void learn(Rhythm& rhythm, const History& history, double time);

  std::unordered_map<Site, Rhythm> rhythms_;
  std::unordered_map<std::uint64_t, History> histories_;
  double smoothed_ = 0;
  double deviation_ = 0;
};

}  // namespace mpiemu::compute
