#include "compute/kinds.hpp"

#include "base/statistics.hpp"

namespace mpiemu::compute {
namespace {

// As logarithms of times. Coming from another call counts as a factor of 1.3.
constexpr double close = 0.7;
constexpr double other_way = 0.26;

// Times within this factor of a sample's may be those of the same work.
constexpr double same_kind = 1.3;

// Samples whose counts of blocks lie within this are.
constexpr double same_count = 1.15;

// A sample's time may have been taken from other work that is so many times longer or shorter.
constexpr double most_mistaken = 3;

// Footprints that a core's own cache, the shared one and only memory hold.
constexpr std::array<double, 3> levels = {128 << 10, 8 << 20, 128 << 20};

bool are_within(double factor, double a, double b) { return a < factor * b && b < factor * a; }

double time_of_all_threads(const Burst& burst) { return burst.host_picoseconds * burst.threads; }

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

double bytes_beyond(double cache, const Kinds::Kind& kind) {
  double bytes = 0;
  for (const Kinds::Sampled& phase : kind.phases) bytes += phase.traffic.beyond(cache);
  return bytes;
}

// Whether a sample moves far more or less than those of its kind did.
bool disagrees(const Kinds::Kind& kind, std::span<const Phase> phases) {
  const double small_cache = 256 << 10;
  const double before = bytes_beyond(small_cache, kind);
  double now = 0;
  for (const Phase& phase : phases) now += phase.traffic.beyond(small_cache);
  constexpr double trickle = 0.2e-3;  // bytes a picosecond
  return !are_within(2, before, now) && std::abs(now - before) > std::max(small_cache, trickle * kind.sampled_time);
}

}  // namespace

// A loop in registers or the first cache has next to no lines, and a stream has one or more for each block.
bool Kinds::open_alike(float a, float b) {
  constexpr float next_to_none = 0.15F;
  return a < 0 || b < 0 || std::max(a, b) + next_to_none < 2 * (std::min(a, b) + next_to_none);
}

void Kinds::add_time(int rank, const Burst& burst, Beat beat, double first_share) {
  AtCall& call = calls_[burst.to];
  call.first_shares[call.count % call.times.size()] = static_cast<float>(first_share);
  call.openings[call.count % call.times.size()] = burst.opening;
  call.times[call.count++ % call.times.size()] = static_cast<float>(time_of_all_threads(burst));
  if (Kind* const own = repeated_by(rank, burst, beat)) correct_time(*own, burst, beat);
  // Often at first, and then now and then.
  if (call.count > call.times.size() && call.count % call.times.size() != 0) return;
  for (Kind* const kind : call.kinds) {
    const Burst like{.host_picoseconds = kind->sampled_time, .to = kind->to, .opening = kind->opening};
    if (const auto time =
            kind->is_timed ? std::nullopt : agreed_time(like, kind->samples > 1 ? same_kind : std::exp(close), 3);
        time && call.count < kind->seen_before + 3 * call.times.size())
      kind->sampled_time = *time;
    work_out_traffic(*kind);
  }
}

// Only the rank's next few repetitions count, since the work may grow.
void Kinds::correct_time(Kind& kind, const Burst& burst, Beat beat) const {
  const double time = time_of_all_threads(burst);
  if (kind.own_times.size() == 5) return;
  const bool was_mistaken =
      kind.own_times.size() == 1 && beat.period > 0 && !are_within(same_kind, kind.sampled_time, time);
  kind.own_times.push_back(time);
  if (!was_mistaken && kind.own_times.size() < 3) return;
  kind.sampled_time = was_mistaken ? time : median(kind.own_times);
  kind.is_timed = true;
  work_out_traffic(kind);
}

// Where a rank's bursts come in a cycle, their place in it says more than a sample's time does.
Kinds::Kind* Kinds::repeated_by(int rank, const Burst& burst, Beat beat) const {
  if (beat.period <= 1) {
    const auto [kind, is_close, is_rough] = find(burst);
    // Short bursts have no known rhythm.
    return (beat.period == 1 || beat.number == 0) && is_close && kind->rank == rank ? kind : nullptr;
  }
  for (Kind* const kind : calls_.at(burst.to).kinds) {
    if (kind->rank == rank && kind->from == burst.from && (beat.number - kind->beat) % beat.period == 0 &&
        are_within(most_mistaken, kind->sampled_time, time_of_all_threads(burst)))
      return kind;
  }
  return nullptr;
}

Kinds::Kind* Kinds::with_same_work(const Burst& burst, double blocks, double tolerance) const {
  const auto call = calls_.find(burst.to);
  if (call == calls_.end()) return nullptr;
  for (Kind* const kind : call->second.kinds) {
    if (kind->from == burst.from && open_alike(kind->opening, burst.opening) &&
        are_within(same_count, kind->blocks, blocks) &&
        are_within(kind->is_timed ? tolerance : most_mistaken, kind->sampled_time, time_of_all_threads(burst)))
      return kind;
  }
  return nullptr;
}

std::vector<double> Kinds::times_like(const Burst& burst, double tolerance) const {
  const auto call = calls_.find(burst.to);
  if (call == calls_.end()) return {};
  const double own = time_of_all_threads(burst);
  std::vector<double> alike;
  for (std::size_t at = 0; at < call->second.times.size(); ++at) {
    const double time = call->second.times[at];
    if (are_within(tolerance, time, own) && open_alike(call->second.openings[at], burst.opening)) alike.push_back(time);
  }
  return alike;
}

std::optional<double> Kinds::usual_time(const Burst& burst, double tolerance) const {
  const std::vector<double> alike = times_like(burst, tolerance);
  return alike.empty() ? std::nullopt : std::optional(median(alike) / burst.threads);
}

std::optional<double> Kinds::agreed_time(const Burst& burst, double tolerance, std::size_t least) const {
  const std::vector<double> alike = times_like(burst, tolerance);
  constexpr double closely = 1.1;
  if (alike.size() < least || quantile(alike, 0.75) > closely * quantile(alike, 0.25)) return std::nullopt;
  return median(alike) / burst.threads;
}

Kinds::Match Kinds::find(const Burst& burst) const {
  const auto call = calls_.find(burst.to);
  if (call == calls_.end()) return {};
  Match best;
  double least = std::numeric_limits<double>::infinity();
  for (Kind* const kind : call->second.kinds) {
    const double apart = std::abs(std::log(time_of_all_threads(burst) / kind->sampled_time)) +
                         (open_alike(kind->opening, burst.opening) ? 0 : 2 * close);
    if (const double distance = apart + (kind->from == burst.from ? 0 : other_way); distance < least) {
      least = distance;
      best = {kind, distance < close, best.is_rough};
    }
    best.is_rough &= apart > std::log(same_kind);
  }
  return best;
}

const Kinds::Kind* Kinds::add_trial(const Burst& burst, double usual, bool is_warm) {
  Burst as_usual = burst;
  as_usual.host_picoseconds = usual;
  const auto [kind, is_close, is_rough] = find(as_usual);
  // Otherwise it was not the burst that was expected.
  constexpr double most_saved = 5;
  const double share_of_usual = burst.host_picoseconds / usual;
  if (!is_close || share_of_usual > same_kind || share_of_usual * most_saved < 1) return nullptr;
  // Nor can it be told from a shorter one that comes there too.
  if (share_of_usual * same_kind < 1 && (!is_warm || usual_time(burst, same_kind))) return nullptr;
  keep_latest(kind->trials[is_warm ? 1 : 0], time_of_all_threads(burst), 8);
  const auto& [cold, warm] = kind->trials;
  if (warm.size() < 2) return kind;

  // No more can be saved than fetching the data that a cache could hold takes.
  constexpr double largest_cache = 32 << 20, slowest_byte = 100;
  double bytes = ByDistance::nearest;
  for (const Sampled& phase : kind->phases) bytes += phase.traffic.all() - phase.traffic.beyond(largest_cache);
  const double without = cold.empty() ? time_of_all_threads(as_usual) : quantile(cold, 0.4);
  const double least = std::max(1 - bytes / kind->first_share * slowest_byte / without, 1 / most_saved);
  const double share =
      std::clamp((warm.size() == 2 ? std::ranges::max(warm) : quantile(warm, 0.4)) / without, least, 1.0);
  // Other ranks come to the same work by other ways.
  for (Kind* const other : calls_[burst.to].kinds) {
    if (other != kind &&
        (!other->trials[1].empty() || std::abs(std::log(other->sampled_time / kind->sampled_time)) > close))
      continue;
    other->warm_share = share;
    work_out_traffic(*other);
  }
  return kind;
}

const Kinds::Kind& Kinds::add_sample(int rank, const Burst& burst, bool is_timed, Beat beat,
                                     std::span<const Phase> phases, const Details& details, HostSpeed& host) {
  constexpr double mostly_seen = 0.1;
  const bool is_tentative = details.unseen_share > mostly_seen;
  double sampled = 0;
  for (const Phase& phase : phases) sampled += phase.host_picoseconds;

  Kind* const known = with_same_work(burst, details.blocks, is_timed ? same_kind : most_mistaken);
  if (known == nullptr) {
    const auto [nearest, is_close, is_rough] = find(burst);
    add({.from = burst.from, .to = burst.to, .warm_share = is_close ? nearest->warm_share : 1});
  }
  Kind& kind = known != nullptr ? *known : kinds_.back();
  if (is_tentative && !kind.is_tentative) return kind;

  kind.is_mixed |= !kind.is_tentative && disagrees(kind, phases);
  kind.samples = kind.is_tentative ? 1 : std::min(kind.samples + 1, 32);
  const double weight = 1.0 / kind.samples;
  const double time = time_of_all_threads(burst);
  if (is_timed) {
    kind.sampled_time += (std::exchange(kind.is_timed, true) ? weight : 1) * (time - kind.sampled_time);
  } else if (!kind.is_timed) {
    keep_latest(kind.estimates, time, 7);
    kind.sampled_time = quantile(kind.estimates, 0.4);
  }
  kind.seen_before = calls_[burst.to].count;
  kind.is_tentative = is_tentative;
  kind.is_aside = details.is_aside;
  kind.unseen_bin = ByDistance::bin_of(static_cast<double>(details.footprint));
  kind.first_share = details.first_share;
  kind.rank = rank;
  kind.beat = beat.number;
  kind.blocks += weight * (details.blocks - kind.blocks);
  kind.opening = burst.opening;
  kind.own_times = {kind.sampled_time};
  for (Sampled& phase : kind.phases) {
    const Sampled before =
        std::exchange(phase, {phase.share * (1 - weight), phase.moving * (1 - weight), phase.plain * (1 - weight)});
    phase.traffic.add(before.traffic, 1 - weight);
  }
  for (const Phase& phase : phases) {
    Sampled& sum = kind.phases[phase.intensity];
    sum.share += weight * phase.host_picoseconds / sampled;
    sum.moving += weight * time_to_move(phase, host);
    sum.plain += weight * phase.host_picoseconds / sampled * phase.plain_share;
    sum.traffic.add(phase.traffic, weight);
    sum.unseen = phase.unseen;
    // Timing the host's memory takes a while, and only matters to a burst that has data.
    for (std::size_t level = 0; level < levels.size(); ++level) {
      if (phase.traffic.beyond(level == 0 ? 0 : levels[0]) > 0)
        kind.times_per_byte[level] = host.time_per_byte(levels[level]);
    }
  }
  work_out_traffic(kind);
  settle_twins(kind);
  extend_footprint(details.footprint);
  return kind;
}

// As much code over as much data is the same work, at whichever call it ends, so its distances need not be guessed.
void Kinds::settle_twins(Kind& sampled) {
  for (Kind& other : kinds_) {
    if (other.is_tentative == sampled.is_tentative || !are_within(same_count, other.blocks, sampled.blocks) ||
        !open_alike(other.opening, sampled.opening) ||
        !are_within(same_count, bytes_beyond(0, other), bytes_beyond(0, sampled)))
      continue;
    const auto [guessed, known] = sampled.is_tentative ? std::tie(sampled, other) : std::tie(other, sampled);
    if (!guessed.is_aside) continue;
    const double size = bytes_beyond(0, guessed) / bytes_beyond(0, known);
    guessed.phases = known.phases;
    for (Sampled& phase : guessed.phases) {
      phase.moving *= size;
      phase.traffic.add(std::exchange(phase.traffic, {}), size);
    }
    guessed.is_tentative = false;
    work_out_traffic(guessed);
    if (&guessed == &sampled) return;
  }
}

// Data that one rank was not seen to use twice is taken to come round as late as any rank's can.
void Kinds::extend_footprint(Bytes footprint) {
  footprint_bin_ = std::max(footprint_bin_, ByDistance::bin_of(static_cast<double>(footprint)));
  for (Kind& kind : kinds_) {
    if (!kind.is_tentative || kind.unseen_bin == footprint_bin_) continue;
    for (Sampled& phase : kind.phases) {
      float& before = phase.traffic.bytes[kind.unseen_bin];
      before = std::max(before - phase.unseen, 0.0F);
      phase.traffic.bytes[footprint_bin_] += phase.unseen;
    }
    kind.unseen_bin = footprint_bin_;
    work_out_traffic(kind);
  }
}

void Kinds::add(Kind kind) {
  Kind& added = kinds_.emplace_back(std::move(kind));
  calls_[added.to].kinds.push_back(&added);
  work_out_traffic(added);
}

void Kinds::work_out_traffic(Kind& kind) const {
  Traffic& traffic = kind.traffic;
  traffic.host_picoseconds = kind.sampled_time;
  const double time = traffic.host_picoseconds * kind.warm_share;
  // The other threads are taken to do as the first does.
  const AtCall& call = calls_.at(kind.to);
  std::vector<double> first_shares;
  for (std::size_t at = 0; at < call.times.size(); ++at) {
    if (std::abs(std::log(call.times[at] / kind.sampled_time)) < close) first_shares.push_back(call.first_shares[at]);
  }
  // Threads that take work as it comes leave less of it to one that is being sampled.
  if (const double share = first_shares.empty() ? 0 : median(first_shares);
      share < 2 * kind.first_share && 2 * share > kind.first_share)
    kind.first_share = share;
  const double threads = 1 / std::max(kind.first_share, 1e-3);
  const auto [own_cache, shared_cache, memory] = kind.times_per_byte;
  traffic.costs = {own_cache / time, shared_cache / time, memory / time};
  traffic.parts.clear();
  for (auto phase = kind.phases.rbegin(); phase != kind.phases.rend(); ++phase) {
    if (phase->share > 0)
      traffic.parts.push_back({phase->share, threads * phase->moving / time, phase->plain / phase->share,
                               MissCurve(phase->traffic, threads)});
  }
}

}  // namespace mpiemu::compute
