#include "compute/kind.hpp"

#include "base/statistics.hpp"

namespace mpiemu::compute {
namespace {

// Footprints that a core's own cache, the shared one and only memory hold.
constexpr std::array<double, 3> levels = {128 << 10, 8 << 20, 128 << 20};

void keep_latest(std::vector<double>& times, double time, std::size_t most) {
  if (times.size() == most) times.erase(times.begin());
  times.push_back(time);
}

// What a rank that had the host to itself would need for a phase's data.
double time_to_move(const Phase& phase, HostSpeed& host) {
  double time = 0;
  for (int bin = 0; bin < ByDistance::bins; ++bin) {
    const double distance = ByDistance::nearest * std::exp2((bin - 0.5) / ByDistance::bins_per_octave);
    if (phase.traffic.bytes[bin] > 0) time += phase.traffic.bytes[bin] * host.time_per_byte(distance);
  }
  return time;
}

// Whether a sample moves far more or less than those of its kind did.
bool disagrees(const Kind& kind, std::span<const Phase> phases) {
  const double small_cache = 256 << 10;
  const double before = kind.bytes_beyond(small_cache);
  double now = 0;
  for (const Phase& phase : phases) now += phase.traffic.beyond(small_cache);
  constexpr double trickle = 0.2e-3;  // bytes a picosecond
  return !are_within(2, before, now) && std::abs(now - before) > std::max(small_cache, trickle * kind.sampled_time);
}

void blend_phases(Kind& kind, std::span<const Phase> sampled, double weight, HostSpeed& host) {
  double time = 0;
  for (const Phase& phase : sampled) time += phase.host_picoseconds;
  for (Kind::Sampled& phase : kind.phases) {
    const Kind::Sampled before =
        std::exchange(phase, {phase.share * (1 - weight), phase.moving * (1 - weight), phase.plain * (1 - weight)});
    phase.traffic.add(before.traffic, 1 - weight);
  }
  for (const Phase& phase : sampled) {
    Kind::Sampled& sum = kind.phases[phase.intensity];
    sum.share += weight * phase.host_picoseconds / time;
    sum.moving += weight * time_to_move(phase, host);
    sum.plain += weight * phase.host_picoseconds / time * phase.plain_share;
    sum.traffic.add(phase.traffic, weight);
    sum.unseen = phase.unseen;
    // Timing the host's memory takes a while, and only matters to a burst that has data.
    for (std::size_t level = 0; level < levels.size(); ++level) {
      if (phase.traffic.beyond(level == 0 ? 0 : levels[0]) > 0)
        kind.times_per_byte[level] = host.time_per_byte(levels[level]);
    }
  }
}

}  // namespace

double Kind::bytes_beyond(double cache) const {
  double bytes = 0;
  for (const Sampled& phase : phases) bytes += phase.traffic.beyond(cache);
  return bytes;
}

void Kind::add_sample(const Burst& burst, bool is_by_rhythm, std::span<const Phase> sampled, HostSpeed& host) {
  is_mixed |= !is_tentative && disagrees(*this, sampled);
  samples = is_tentative ? 1 : std::min(samples + 1, 32);
  const double weight = 1.0 / samples, time = time_of_all_threads(burst);
  if (is_by_rhythm) {
    sampled_time += (std::exchange(is_timed, true) ? weight : 1) * (time - sampled_time);
  } else if (!is_timed) {
    keep_latest(estimates, time, 7);
    sampled_time = quantile(estimates, 0.4);
  }
  own_times = {sampled_time};
  opening = burst.opening;
  blend_phases(*this, sampled, weight, host);
}

// Only the next few count, since the work may grow.
bool Kind::add_repetition(double time, bool has_rhythm) {
  if (own_times.size() == 5) return false;
  const bool was_mistaken = own_times.size() == 1 && has_rhythm && !are_within(same, sampled_time, time);
  own_times.push_back(time);
  if (!was_mistaken && own_times.size() < 3) return false;
  sampled_time = was_mistaken ? time : median(own_times);
  is_timed = true;
  return true;
}

void Kind::take_time_from(const CallTimes& call) {
  if (is_timed || call.count() >= seen_before + 3 * CallTimes::kept) return;
  const Burst like{.host_picoseconds = sampled_time, .opening = opening};
  sampled_time = call.agreed(like, samples > 1 ? same : similar, 3).value_or(sampled_time);
}

std::optional<double> Kind::add_trial(double time, double usual, bool is_warm) {
  keep_latest(trials[is_warm ? 1 : 0], time, 8);
  const auto& [cold, warm] = trials;
  if (warm.size() < 2) return std::nullopt;

  // No more can be saved than fetching the data that a cache could hold takes.
  constexpr double largest_cache = 32 << 20, slowest_byte = 100;
  const double bytes = ByDistance::nearest + bytes_beyond(0) - bytes_beyond(largest_cache);
  const double without = cold.empty() ? usual : quantile(cold, 0.4);
  const double least = std::max(1 - bytes / first_share * slowest_byte / without, least_warm_share);
  return std::clamp((warm.size() == 2 ? std::ranges::max(warm) : quantile(warm, 0.4)) / without, least, 1.0);
}

void Kind::take_distances_from(const Kind& twin) {
  const double size = bytes_beyond(0) / twin.bytes_beyond(0);
  phases = twin.phases;
  for (Sampled& phase : phases) {
    phase.moving *= size;
    phase.traffic.add(std::exchange(phase.traffic, {}), size);
  }
  is_tentative = false;
}

void Kind::move_unseen_to(int bin) {
  for (Sampled& phase : phases) {
    float& before = phase.traffic.bytes[unseen_bin];
    before = std::max(before - phase.unseen, 0.0F);
    phase.traffic.bytes[bin] += phase.unseen;
  }
  unseen_bin = bin;
}

void Kind::work_out_traffic(const CallTimes& call) {
  // Threads that take work as it comes leave less of it to one that is being sampled.
  if (const double share = call.first_share(sampled_time, similar).value_or(0); are_within(2, share, first_share))
    first_share = share;
  // The other threads are taken to do as the first does.
  const double threads = 1 / std::max(first_share, 1e-3);
  const double time = sampled_time * warm_share;
  const auto [own_cache, shared_cache, memory] = times_per_byte;
  traffic.costs = {own_cache / time, shared_cache / time, memory / time};
  traffic.parts.clear();
  for (auto phase = phases.rbegin(); phase != phases.rend(); ++phase) {
    if (phase->share > 0)
      traffic.parts.push_back({phase->share, threads * phase->moving / time, phase->plain / phase->share,
                               MissCurve(phase->traffic, threads)});
  }
}

}  // namespace mpiemu::compute
