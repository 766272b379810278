#pragma once

#include <memory>
#include <vector>

#include "compute/stopwatch.hpp"

struct CoreKernel;

namespace mpiemu::compute {

// What timings of the core kernel show of the spells in which the core is slower.
class Spells {
 public:
  // A core's clock changes by less than this from moment to moment.
  static constexpr double least_slowdown = 1.15;
  static constexpr double most_slowdown = 2.5;

  // The two best times of a pass, after so much compute.
  void add_look(double best, double next, double computed);

  Count looks() const { return looks_; }
  double undisturbed_pass() const { return undisturbed_pass_; }
  double slowdown() const { return slowdown_; }  // at the last look
  // The share of the looks that found the core slowed, and by how many times as a rule.
  double slowed_share() const { return looks_ > 0 ? static_cast<double>(slowed_) / static_cast<double>(looks_) : 0; }
  double usual_slowdown() const { return slowed_ > 0 ? slowdowns_ / static_cast<double>(slowed_) : 1; }
  double worst_slowdown() const { return worst_slowdown_; }
  // A run that begins in a spell takes it for the usual speed until it ends. By how many times that has slowed it.
  double unnoticed_slowdown() const { return computed_ > 0 ? assumed_passes_ / computed_ / undisturbed_pass_ : 1; }

 private:
  std::vector<double> passes_;  // the best in each of the first looks, and of ever fewer later
  double undisturbed_pass_ = 0;
  Count looks_ = 0;
  Count slowed_ = 0;
  double slowdowns_ = 0;
  double worst_slowdown_ = 1;
  double slowdown_ = 1;
  double computed_ = 0;
  double assumed_passes_ = 0;  // what passed for undisturbed, weighted by that
};

// How fast this computer is, measured on the core that runs the ranks and while they run.
class HostSpeed {
 public:
  static constexpr double usual_interrupted_share = 0.015;  // of a virtual machine

  HostSpeed();
  ~HostSpeed();

  // Looks again now and then. Returns how many times slower than undisturbed the core may have been in that time, as
  // when another thread shares its units.
  double computed(double picoseconds, bool is_short);

  // Passes of the core kernel in a second, when undisturbed.
  double core_rate();
  const Spells& spells() const { return spells_; }

  // The share of the time that interruptions take which no clock shows.
  double interrupted_share() const;

  // What a triad takes for a byte when it cycles through so much data, in picoseconds.
  double time_per_byte(double footprint);

 private:
  void look();
  void listen();
  Stopwatch& stopwatch();

  std::unique_ptr<Stopwatch> stopwatch_;
  std::unique_ptr<CoreKernel> kernel_;
  double since_look_ = 0;
  double since_listening_ = 0;
  double listened_ = 0;
  double interrupted_ = 0;
  Spells spells_;
  std::vector<double> times_per_byte_;
};

}  // namespace mpiemu::compute
