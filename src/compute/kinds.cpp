#include "compute/kinds.hpp"

#include "base/statistics.hpp"

namespace mpiemu::compute {
namespace {

// Coming from another call counts as this factor between times.
constexpr double other_way = 1.3;

// Samples whose counts of blocks lie within this factor are of the same work.
constexpr double same_count = 1.15;

// A sample's time may have been taken from other work that is so many times longer or shorter.
constexpr double most_mistaken = 3;

}  // namespace

void Kinds::add_time(int rank, const Burst& burst, Beat beat, double first_share) {
  auto& [kinds, times] = calls_[burst.to];
  times.add(burst, first_share);
  Kind* const own = repeated_by(rank, burst, beat);
  if (own != nullptr && own->add_repetition(time_of_all_threads(burst), beat.period > 0)) update(*own);
  // Often at first, and then now and then.
  if (times.count() > CallTimes::kept && times.count() % CallTimes::kept != 0) return;
  for (Kind* const kind : kinds) {
    kind->take_time_from(times);
    update(*kind);
  }
}

// Where a rank's bursts come in a cycle, their place in it says more than a sample's time does.
Kind* Kinds::repeated_by(int rank, const Burst& burst, Beat beat) const {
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

Kind* Kinds::with_same_work(const Burst& burst, double blocks, double tolerance) const {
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

Kinds::Match Kinds::find(const Burst& burst) const {
  const auto call = calls_.find(burst.to);
  if (call == calls_.end()) return {};
  Match best;
  double least = std::numeric_limits<double>::infinity();
  for (Kind* const kind : call->second.kinds) {
    const double ratio = time_of_all_threads(burst) / kind->sampled_time;
    const double apart =
        std::max(ratio, 1 / ratio) * (open_alike(kind->opening, burst.opening) ? 1 : Kind::similar * Kind::similar);
    if (const double distance = apart * (kind->from == burst.from ? 1 : other_way); distance < least) {
      least = distance;
      best = {kind, distance < Kind::similar, best.is_rough};
    }
    best.is_rough &= apart > Kind::same;
  }
  return best;
}

bool Kinds::has_less_work(Site call, double time, double blocks) const {
  constexpr double far_fewer = 1.5;
  const auto found = calls_.find(call);
  return found != calls_.end() && std::ranges::any_of(found->second.kinds, [=](const Kind* kind) {
           return are_within(same_count, kind->sampled_time, time) && far_fewer * kind->blocks < blocks;
         });
}

const Kind* Kinds::add_trial(const Burst& burst, double usual, bool is_warm) {
  Burst as_usual = burst;
  as_usual.host_picoseconds = usual;
  const auto [kind, is_close, is_rough] = find(as_usual);
  // Otherwise it was not the burst that was expected.
  const double share_of_usual = burst.host_picoseconds / usual;
  if (!is_close || share_of_usual > Kind::same || share_of_usual < Kind::least_warm_share) return nullptr;
  // Nor can it be told from a shorter one that comes there too.
  const auto& [kinds, times] = calls_[burst.to];
  if (share_of_usual * Kind::same < 1 && (!is_warm || times.usual(burst, Kind::same))) return nullptr;
  const auto share = kind->add_trial(time_of_all_threads(burst), time_of_all_threads(as_usual), is_warm);
  if (!share) return kind;
  // Other ranks come to the same work by other ways.
  for (Kind* const other : kinds) {
    if (other != kind &&
        (!other->trials[1].empty() || !are_within(Kind::similar, other->sampled_time, kind->sampled_time)))
      continue;
    other->warm_share = *share;
    update(*other);
  }
  return kind;
}

const Kind& Kinds::add_sample(int rank, const Burst& burst, bool is_timed, Beat beat, std::span<const Phase> phases,
                              const Details& details, HostSpeed& host) {
  constexpr double mostly_seen = 0.1;
  const bool is_tentative = details.unseen_share > mostly_seen;
  Kind* known = with_same_work(burst, details.blocks, is_timed ? Kind::same : most_mistaken);
  // The host now takes another time for that work. As a kind of its own it keeps its bytes, and gets its twin's
  // distances.
  if (known != nullptr && details.is_aside && !known->is_tentative &&
      !are_within(Kind::same, known->sampled_time, time_of_all_threads(burst)))
    known = nullptr;
  if (known == nullptr) {
    const auto [nearest, is_close, is_rough] = find(burst);
    add({.from = burst.from, .to = burst.to, .warm_share = is_close ? nearest->warm_share : 1});
  }
  Kind& kind = known != nullptr ? *known : kinds_.back();
  if (is_tentative && !kind.is_tentative) return kind;

  kind.add_sample(burst, is_timed, phases, host);
  kind.seen_before = times_at(burst.to).count();
  kind.is_tentative = is_tentative;
  kind.is_aside = details.is_aside;
  kind.unseen_bin = ByDistance::bin_of(static_cast<double>(details.footprint));
  kind.first_share = details.first_share;
  kind.rank = rank;
  kind.beat = beat.number;
  kind.blocks += (details.blocks - kind.blocks) / kind.samples;
  update(kind);
  settle_twins(kind);
  extend_footprint(details.footprint);
  return kind;
}

// As much code over as much data is the same work, at whichever call it ends, so its distances need not be guessed.
void Kinds::settle_twins(Kind& sampled) {
  for (Kind& other : kinds_) {
    if (other.is_tentative == sampled.is_tentative || !are_within(same_count, other.blocks, sampled.blocks) ||
        !open_alike(other.opening, sampled.opening) ||
        !are_within(same_count, other.bytes_beyond(0), sampled.bytes_beyond(0)))
      continue;
    const auto [guessed, known] = sampled.is_tentative ? std::tie(sampled, other) : std::tie(other, sampled);
    if (!guessed.is_aside) continue;
    guessed.take_distances_from(known);
    update(guessed);
    if (&guessed == &sampled) return;
  }
}

// Data that one rank was not seen to use twice is taken to come round as late as any rank's can.
void Kinds::extend_footprint(Bytes footprint) {
  footprint_bin_ = std::max(footprint_bin_, ByDistance::bin_of(static_cast<double>(footprint)));
  for (Kind& kind : kinds_) {
    if (!kind.is_tentative || kind.unseen_bin == footprint_bin_) continue;
    kind.move_unseen_to(footprint_bin_);
    update(kind);
  }
}

void Kinds::add(Kind kind) {
  Kind& added = kinds_.emplace_back(std::move(kind));
  calls_[added.to].kinds.push_back(&added);
  update(added);
}

}  // namespace mpiemu::compute
