// A turn is timed by the simulated clock, so it has been through the compute model like any other code.

#include <fmt/core.h>

#include <cmath>

#include "smpi/entry.hpp"

namespace mpiemu::smpi {
namespace {

// Of a turn's time on the host.
struct Estimate {
  int most_turns = 0;  // 0 for no limit
  double error = 0;    // the standard error, as a share of the mean, at which to stop sooner
  double turns = 0;
  double sum = 0;
  double sum_of_squares = 0;

  double mean() const { return sum / turns; }
  bool is_good_enough() const {
    if (most_turns > 0 && turns >= most_turns) return true;
    if (error <= 0 || turns < 2) return false;
    return std::sqrt(std::max(sum_of_squares / turns - mean() * mean(), 0.0) / turns) <= error * mean();
  }
};

void end_turn(port::Port& port, mpiemu_sampled_loop& loop, double now) {
  if (loop.turn_began < 0) return;
  const double seconds = (now - std::exchange(loop.turn_began, -1)) / port.identity().slowdown;
  Estimate& estimate = *static_cast<Estimate*>(loop.estimate);
  estimate.turns += 1;
  estimate.sum += seconds;
  estimate.sum_of_squares += seconds * seconds;
}

}  // namespace
}  // namespace mpiemu::smpi

using namespace mpiemu;
using namespace mpiemu::smpi;

extern "C" {

mpiemu_sampled_loop mpiemu_open_loop(int is_global, const char* file, int line, const char* tag, int most_turns,
                                     double error) {
  const Entry entry;
  if (most_turns <= 0 && error <= 0)
    entry.port.fail(1, fmt::format("{}:{}: a sampled loop needs a number of turns or an error above 0", file, line));
  if (entry.port.identity().bursts == port::BurstSource::none)
    entry.port.remark("with compute off, the code of sampled loops takes no time either, although SMPI times it");
  const std::string key = fmt::format("{}:{}:{}:{}", file, line, is_global != 0 ? -1 : entry.port.identity().rank, tag);
  Estimate& estimate = shared<std::map<std::string, Estimate>>()[key];
  estimate.most_turns = most_turns;
  estimate.error = error;
  return {.estimate = &estimate, .turn_began = -1, .skipped = 0, .is_open = 1};
}

int mpiemu_takes_turn(mpiemu_sampled_loop* loop) {
  const Entry entry;
  const double now = to_seconds(entry.port.now());
  end_turn(entry.port, *loop, now);
  if (static_cast<Estimate*>(loop->estimate)->is_good_enough()) return 0;
  loop->turn_began = now;
  return 1;
}

void mpiemu_close_loop(mpiemu_sampled_loop* loop) {
  const Entry entry;
  loop->is_open = 0;
  end_turn(entry.port, *loop, to_seconds(entry.port.now()));
  if (loop->skipped == 0) return;
  entry.port.remark("sampled loops have left out turns, so the program's numerical results are meaningless");
  const double seconds =
      loop->skipped * static_cast<Estimate*>(loop->estimate)->mean() * entry.port.identity().slowdown;
  if (seconds > to_seconds(Time::max()) / 2) entry.port.fail(1, "a sampled loop takes simulated time past its limit");
  entry.port.work_through(port::Merged{.compute = from_seconds(seconds)});
}
}
