#include "compute/glimpses.hpp"

#include <utility>

#include "base/statistics.hpp"
#include "compute/call_times.hpp"

namespace mpiemu::compute {

void Glimpses::add(AtCall& call, double time, double usual) const {
  call.longest = std::max(call.longest, usual);
  if (time > shortest / 2) call.credit = std::min(call.credit + cycle(), cycle());
}

bool Glimpses::is_due(int rank, Site turn, AtCall& call) {
  constexpr double between_glimpses = 10e9;  // of compute, after the first
  const Count taken = turns_taken_[key_of(rank, turn)]++;
  // Odd, so as to meet both of two bursts that alternate.
  const Count period = static_cast<Count>(std::max(between_glimpses / call.longest, 4.0)) | 1;
  return call.changeful-- > 0 || taken < 2 || (taken + rank) % period == 0;
}

bool Glimpses::recall_opening(int rank, Burst& burst) {
  const double time = burst.host_picoseconds;
  if (time < shortest / 2) {
    burst.opening = Burst::unknown_opening;
    return false;
  }
  // A routine that is called from several places has bursts of several lengths between the same two calls.
  std::vector<Opening>& all = openings_[key_of(rank, way_of(burst))];
  const auto alike = std::ranges::find_if(all, [=](const Opening& at) { return are_within(2, time, at.time); });
  Opening& known = alike != all.end() ? *alike : all.emplace_back(Opening{time});
  if (burst.opening == Burst::unknown_opening) {
    if (!known.has_changed) burst.opening = known.last;
    return false;
  }
  if (open_alike(std::exchange(known.last, burst.opening), burst.opening)) return false;
  known.has_changed = true;
  return true;
}

void Glimpses::watch_closely(AtCall& call) const {
  constexpr Count rounds = 16;
  call.changeful = rounds * ranks_;
}

}  // namespace mpiemu::compute
