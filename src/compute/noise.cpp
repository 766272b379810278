#include "compute/noise.hpp"

#include <cmath>

#include "base/statistics.hpp"

namespace mpiemu::compute {
namespace {

// Ticks take well under 1% of a core's time. A single rank may be unlucky.
constexpr double interrupted_share_of_all = 0.015;
constexpr double interrupted_share_of_rank = 0.05;
constexpr double longest_interruption = 500e6;

constexpr double shortest_with_jitter = 50e6;
// Repetitions that differ by more than this on average do different work. Noise reaches a few times its mean.
constexpr double most_deviation = 0.12;
constexpr double deviations_explained = 6;

}  // namespace

double Interruptions::judge(double time, const Recent& recent, Allowance& of_rank) {
  // One of the recent bursts may have been interrupted itself, but two long ones are the program's.
  std::array times = recent.times;
  std::ranges::sort(times, std::greater{});
  const std::size_t known = std::min(recent.count, times.size());
  const double usual = times[known / 2], excess = time - usual;
  const bool stands_out = time > 1.2 * times[1] + shortest;
  if (!stands_out || excess > of_rank.left(interrupted_share_of_rank, longest_) ||
      excess > of_all_.left(interrupted_share_of_all, 4 * longest_))
    return time;
  of_rank.spend(excess);
  of_all_.spend(excess);
  longest_ = std::clamp(2 * excess, longest_, longest_interruption);
  return usual;
}

double Interruptions::usual(const Burst& burst) const {
  const Recent& recent = sites_[way_of(burst) % sites_.size()];
  if (recent.key != way_of(burst) || recent.count == 0) return burst.host_picoseconds;
  const auto known = static_cast<std::ptrdiff_t>(std::min(recent.count, recent.times.size()));
  return std::min(median({recent.times.begin(), recent.times.begin() + known}), burst.host_picoseconds);
}

std::uint64_t Jitter::key_of(int rank, const Burst& burst) {
  return static_cast<std::uint64_t>(rank + 1) << 32 | way_of(burst);
}

void Jitter::learn(Rhythm& rhythm, const History& history, double time) {
  constexpr int memory = 256;
  constexpr double widest = 0.5;
  rhythm.period = 0;
  double best = most_deviation;
  for (int period = 1; period <= longest_period; ++period) {
    int& count = rhythm.counts[period];
    double& deviation = rhythm.deviations[period];
    if (period <= history.count) {
      count = std::min(count + 1, memory);
      deviation += (std::min(std::abs(std::log(time / history.before(period))), widest) - deviation) / count;
    }
    // A longer period must be clearly better, and more than chance.
    if (count <= period || deviation >= best) continue;
    rhythm.period = period;
    best = deviation * 0.6;
  }
}

std::optional<double> Jitter::expected(int rank, const Burst& burst) const {
  const auto history = histories_.find(key_of(rank, burst));
  if (history == histories_.end()) return std::nullopt;
  const int period = std::max(rhythms_.at(key_of(-1, burst)).period, 1);
  return period <= history->second.count ? std::optional(history->second.before(period)) : std::nullopt;
}

double Jitter::filter(int rank, const Burst& burst) {
  const double time = burst.host_picoseconds;
  if (time < shortest_with_jitter && !histories_.contains(key_of(rank, burst))) return time;
  History& history = histories_[key_of(rank, burst)];
  Rhythm& rhythm = rhythms_[key_of(-1, burst)];

  std::vector<double> alike{time};
  const double deviation = rhythm.deviations[rhythm.period];
  for (int back = rhythm.period, taken = 0; back > 0 && back <= history.count && taken++ < repetitions;
       back += rhythm.period)
    alike.push_back(history.before(back));
  learn(rhythm, history, time);
  history.times[history.count++ % history.times.size()] = static_cast<float>(time);

  // Of an even number the lower, since noise adds time.
  std::ranges::sort(alike);
  const double usual = alike[(alike.size() - 1) / 2];
  if (alike.size() == 1 || std::abs(std::log(time / usual)) > deviations_explained * deviation) return time;
  smoothed_ += time;
  deviation_ += time * deviation;
  return usual;
}

}  // namespace mpiemu::compute
