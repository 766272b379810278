#include "compute/kinds.hpp"

#include "base/statistics.hpp"

namespace mpiemu::compute {
namespace {

// As logarithms of times. Coming from another call counts as a factor of 1.3.
constexpr double close = 0.7;
constexpr double other_way = 0.26;

// Footprints that a core's own cache, the shared one and only memory hold.
constexpr std::array<double, 3> levels = {128 << 10, 8 << 20, 128 << 20};

double time_of_all_threads(const Burst& burst) { return burst.host_picoseconds * burst.threads; }

// The time that the host needed for a phase's data. All other ranks have run since it last used what it carries over.
double time_to_move(const Phase& phase, double carried_over, int ranks, HostSpeed& host) {
  double time = 0;
  for (int bin = 0; bin < ByDistance::bins; ++bin) {
    const double distance = ByDistance::nearest * std::exp2((bin - 0.5) / ByDistance::bins_per_octave);
    const double cold = phase.carried_over.bytes[bin], warm = phase.traffic.bytes[bin] - cold;
    if (warm > 0) time += warm * host.time_per_byte(distance);
    if (cold > 0) time += cold * host.time_per_byte(distance + (ranks - 1) * carried_over);
  }
  return time;
}

}  // namespace

void Kinds::add_time(const Burst& burst) {
  AtCall& call = calls_[burst.to];
  call.times[call.count++ % call.times.size()] = static_cast<float>(time_of_all_threads(burst));
  // Often at first, and then now and then.
  if (call.count > call.times.size() && call.count % call.times.size() != 0) return;
  for (Kind* const kind : call.kinds) work_out_traffic(*kind);
}

std::optional<double> Kinds::usual_time(const Burst& burst, double tolerance) const {
  const auto call = calls_.find(burst.to);
  if (call == calls_.end()) return std::nullopt;
  const double own = time_of_all_threads(burst);
  std::vector<double> alike;
  for (const double time : call->second.times) {
    if (time < own * tolerance && own < time * tolerance) alike.push_back(time);
  }
  return alike.empty() ? std::nullopt : std::optional(median(alike) / burst.threads);
}

Kinds::Match Kinds::find(const Burst& burst) const {
  const auto call = calls_.find(burst.to);
  if (call == calls_.end()) return {};
  Match best;
  double least = std::numeric_limits<double>::infinity();
  for (const Kind* const kind : call->second.kinds) {
    const double apart = std::abs(std::log(time_of_all_threads(burst) / kind->sampled_time));
    if (const double distance = apart + (kind->from == burst.from ? 0 : other_way); distance < least) {
      least = distance;
      best = {kind, distance < close};
    }
  }
  return best;
}

const Kinds::Kind& Kinds::add_sample(const Burst& burst, std::span<const Phase> phases, bool is_tentative, int ranks,
                                     HostSpeed& host) {
  double sampled = 0, carried_over = 0;
  for (const Phase& phase : phases) {
    sampled += phase.host_picoseconds;
    carried_over += phase.carried_over.all();
  }
  // The other threads are taken to do as the first does.
  const double threads = burst.threads > 1 ? time_of_all_threads(burst) / sampled : 1;

  const Match known = find(burst);
  if (!known.is_close || known.kind->from != burst.from) add({.from = burst.from, .to = burst.to});
  Kind& kind = known.is_close && known.kind->from == burst.from ? const_cast<Kind&>(*known.kind) : kinds_.back();
  if (is_tentative && !kind.is_tentative) return kind;

  const double weight = kind.is_tentative ? 1 : 0.5;
  kind.is_tentative = is_tentative;
  kind.sampled_time += weight * (time_of_all_threads(burst) - kind.sampled_time);
  for (Sampled& phase : kind.phases) {
    const Sampled before = std::exchange(phase, {phase.share * (1 - weight), phase.moving * (1 - weight)});
    phase.traffic.add(before.traffic, 1 - weight);
  }
  for (const Phase& phase : phases) {
    Sampled& sum = kind.phases[phase.intensity];
    sum.share += weight * phase.host_picoseconds / sampled;
    sum.moving += weight * threads * time_to_move(phase, carried_over, ranks, host);
    sum.traffic.add(phase.traffic, weight * threads);
    // Timing the host's memory takes a while, and only matters to a burst that has data.
    for (std::size_t level = 0; level < levels.size(); ++level) {
      if (phase.traffic.beyond(level == 0 ? 0 : levels[0]) > 0)
        kind.times_per_byte[level] = host.time_per_byte(levels[level]);
    }
  }
  work_out_traffic(kind);
  return kind;
}

void Kinds::add(Kind kind) {
  Kind& added = kinds_.emplace_back(std::move(kind));
  calls_[added.to].kinds.push_back(&added);
  work_out_traffic(added);
}

// A sample's time is an estimate, so the times of the bursts that ran by themselves are better where there are any.
void Kinds::work_out_traffic(Kind& kind) const {
  Traffic& traffic = kind.traffic;
  const double time = traffic.host_picoseconds =
      usual_time({.host_picoseconds = kind.sampled_time, .to = kind.to}, 1.3).value_or(kind.sampled_time);
  const auto [own_cache, shared_cache, memory] = kind.times_per_byte;
  traffic.costs = {own_cache / time, shared_cache / time, memory / time};
  traffic.parts.clear();
  for (auto phase = kind.phases.rbegin(); phase != kind.phases.rend(); ++phase) {
    if (phase->share > 0) traffic.parts.push_back({phase->share, phase->moving / time, MissCurve(phase->traffic)});
  }
}

}  // namespace mpiemu::compute
