#include "compute/bursts.hpp"

#include "base/error.hpp"
#include "compute/host_record.hpp"

namespace mpiemu::compute {
namespace {

// How far a sampled burst's estimate may be off. A short one may have no slice that is only counted. A loop that lives
// on what little the cache holds for it may lose that to the sampler, and seem slower still.
double tolerance_of_estimate(double time) { return time > 1e9 ? 1.4 : time > 200e6 ? 2 : 5; }
constexpr double most_overestimate = 3;
constexpr double usual_overestimate = 1.1;  // counting takes a little time too
constexpr double nearly = 1.25;

constexpr double short_burst = 100e6;

// Bursts within this of the usual time for their kind differ by noise, and move the same bytes.
// That grows with the host's noise. A short one's time also depends on what the host's caches still hold.
constexpr double same_work = 0.08;
constexpr double same_short_work = 0.25;
constexpr double most_same_work = 0.45;

// A sample that ran next to no code and moved next to no data owes its time to an interruption or a system call.
bool is_idle(const Burst& burst, const Details& details, std::span<const Phase> phases) {
  constexpr float few_blocks = 64;
  constexpr double few_bytes = 8 << 10;
  return burst.host_picoseconds < short_burst && !details.has_threads && details.blocks < few_blocks &&
         !phases.empty() &&
         std::ranges::all_of(phases, [](const Phase& phase) { return phase.traffic.all() < few_bytes; });
}

}  // namespace

Bursts::Bursts(int ranks, double core_rate, std::optional<SavedBursts> source, bool saves, bool may_sample)
    : ranks_(ranks),
      core_rate_(core_rate),
      source_(std::move(source)),
      keeps_each_(source_ || saves),
      sampling_(kinds_, ranks, may_sample && has_sampler) {
  if (source_) {
    for (const Kind& kind : source_->heading.kinds) kinds_.add(kind);
  }
  if (core_rate_ > 0) scale_ = host_core_rate() / core_rate_;
  if (saves) saved_.emplace(ranks);
}

void Bursts::hear(const Details& details, std::span<const Phase> phases) {
  details_ = details;
  phases_.assign(phases.begin(), phases.end());
  has_details_ = true;
}

Burst Bursts::settle_slowly(Rank& rank, const ApiFunction* function, Burst burst) {
  burst.page_faults = details_.page_faults;
  burst.threads = details_.threads;
  double unfiltered = burst.host_picoseconds;
  source_ ? reuse(rank, function, burst) : measure(rank, burst);
  if (source_ || details_.is_sampled || details_.is_warm) unfiltered = burst.host_picoseconds;
  if (saved_) saved_->add(rank.number, function, burst, unfiltered);

  account_.computed += burst.host_picoseconds;
  if (burst.host_picoseconds >= long_burst_picoseconds && burst.host_picoseconds < short_burst)
    account_.brief += burst.host_picoseconds;
  account_.blocked += details_.blocked;
  account_.has_threads |= details_.has_threads;
  if (details_.is_uneven) account_.uneven += burst.host_picoseconds;
  if (details_.has_threads) sampling_.expect_threads();
  details_ = {};
  has_details_ = false;
  burst.host_picoseconds *= scale_;
  return burst;
}

void Bursts::measure(Rank& rank, Burst& burst) {
  account_.lost += details_.lost;
  account_.for_page_faults += details_.for_page_faults;
  const double slowdown = host_.computed(burst.host_picoseconds + details_.sampling_cost + std::exchange(unwatched_, 0),
                                         burst.host_picoseconds < short_burst);
  interruptions_.expect(host_.interrupted_share());
  if (core_rate_ > 0) scale_ = host_.core_rate() / core_rate_;
  sampling_.spent(rank.number, details_.sampling_cost);
  burst.opening = details_.opening;
  sampling_.recall_opening(rank.number, rank.turn, burst);
  if (details_.is_sampled) return learn_from_sample(rank, burst, slowdown);

  if (sampling_.tries_caches(rank.number) && burst.host_picoseconds >= long_burst_picoseconds / 4) {
    try_caches(rank, burst);
    // It has its place in the rank's rhythm.
    if (details_.is_warm && burst.host_picoseconds >= long_burst_picoseconds) jitter_.filter(rank.number, burst, false);
    if (details_.is_warm) return;
  }
  burst.host_picoseconds = interruptions_.filter(burst, rank.allowance, details_);
  if (burst.host_picoseconds < long_burst_picoseconds) return;
  const Beat beat = jitter_.beat(rank.number, burst);
  const std::optional<double> own = jitter_.expected(rank.number, burst);
  undo_slowdowns(rank, burst, own, slowdown);
  if (own && beat.period > 0) outliers_.add(burst, beat, *own);
  if (slowdown == 1) kinds_.add_time(rank.number, burst, beat, details_.first_share);
  // A rank's first turn cannot be sampled.
  if (rank.turn != start_site) sampling_.ran(rank.number, rank.turn, burst);
}

void Bursts::try_caches(const Rank& rank, Burst& burst) {
  const double time = burst.host_picoseconds;
  const double usual = jitter_.expected(rank.number, burst).value_or(interruptions_.usual(burst).value_or(time));
  const Kind* const kind = kinds_.add_trial(burst, usual, details_.is_warm);
  sampling_.tried(kind);
  // It gets the time that all others have, which is made warm for all alike.
  if (kind != nullptr && details_.is_warm)
    burst.host_picoseconds = std::min(time / kind->warm_share, std::max(time, usual));
}

void Bursts::undo_slowdowns(const Rank& rank, Burst& burst, std::optional<double> own, double slowdown) {
  const CallTimes& others = kinds_.times_at(burst.to);
  const bool is_undisturbed = slowdown == 1;
  if (!is_undisturbed)
    burst.host_picoseconds = slowdowns_.undo(burst, slowdown, own ? own : others.usual(burst, slowdown));
  burst.host_picoseconds = jitter_.filter(rank.number, burst, is_undisturbed);
  // The rank's history has the time without this, so that a change which lasts is soon believed.
  if (const auto expected = !is_undisturbed || host_.spells().slowed_share() == 0 ? std::nullopt
                            : own                                                 ? own
                                                                                  : others.agreed(burst, 2, 5))
    burst.host_picoseconds = slowdowns_.undo_unseen(burst, *expected, host_.spells());
}

// The time of an earlier burst or another rank's is better than the estimate, if that shows it to be the same work.
Bursts::Timing Bursts::time_of_sample(const Rank& rank, const Burst& burst, Beat beat, double slowdown) {
  const double estimate = burst.host_picoseconds, tolerance = tolerance_of_estimate(estimate) * slowdown;
  // A few blocks that seemed slow in cold translation are not the work that other ranks do before the same call.
  constexpr double slowest_block = 100e3;
  const double longest = std::clamp(slowest_block * details_.blocks, estimate * nearly, estimate * tolerance);
  const auto is_possible = [&](std::optional<double> time) {
    return time && *time < longest && estimate < *time * std::max(tolerance, most_overestimate) &&
           (estimate < *time * nearly || !kinds_.has_less_work(burst.to, *time * burst.threads, details_.blocks));
  };
  std::optional<double> own = jitter_.expected(rank.number, burst);
  // In a row of samples, their counts tell how the work changes.
  if (const Sample& last = last_samples_[way_of(burst)];
      own && beat.period <= 1 && last.rank == rank.number && last.beat + 1 == beat.number)
    own = last.picoseconds_per_block * details_.blocks;
  if (beat.period > 0 && is_possible(own)) return {*own, /*is_known=*/true, /*is_by_rhythm=*/true};

  const CallTimes& others = kinds_.times_at(burst.to);
  Burst unbiased = burst;
  unbiased.host_picoseconds /= usual_overestimate;
  if (const auto near = others.agreed(unbiased, nearly, 1)) return {*near, true};
  // A rank whose bursts here vary shows that another's time may be that of other work.
  constexpr int enough_to_vary = 4;
  if (beat.number >= enough_to_vary) return {unbiased.host_picoseconds};
  for (const auto time : {own, others.agreed(burst, tolerance, 1), others.agreed(burst, most_overestimate, 1)}) {
    if (is_possible(time)) return {*time, true};
  }
  return {estimate};
}

void Bursts::learn_from_sample(const Rank& rank, Burst& burst, double slowdown) {
  const double estimate = burst.host_picoseconds;
  const Beat beat = jitter_.beat(rank.number, burst);
  const Timing timing = time_of_sample(rank, burst, beat, slowdown);
  burst.host_picoseconds = timing.picoseconds;
  if (is_interpreted_ && !timing.is_known) account_.estimated += timing.picoseconds;
  last_samples_[way_of(burst)] = {timing.is_known ? rank.number : -1, beat.number,
                                  timing.picoseconds / std::max(details_.blocks, 1.0F)};

  const Kind* kind = nullptr;
  if (burst.host_picoseconds >= long_burst_picoseconds && !is_idle(burst, details_, phases_)) {
    if (!phases_.empty())
      kind = &kinds_.add_sample(rank.number, burst, timing.is_by_rhythm, beat, phases_, details_, host_);
    jitter_.filter(rank.number, burst, false);
  } else {
    burst.host_picoseconds = std::min(burst.host_picoseconds, interruptions_.usual(burst).value_or(estimate));
  }
  sampling_.sampled(rank.number, rank.turn, burst.host_picoseconds, kind, details_);
}

void Bursts::reuse(const Rank& rank, const ApiFunction* function, Burst& burst) {
  if (source_rate() > 0) burst.host_picoseconds *= host_.core_rate() / source_rate();
  account_.computed_anew += burst.host_picoseconds;
  if (const std::optional<Burst> saved = source_->take(rank.number, function, burst)) {
    burst = *saved;
  } else if (source_->heading.origin.empty()) {
    throw Error("the saved compute times are those of another program or input: rank {} calls {} where they do not",
                rank.number, function->name);
  } else {
    ++account_.strays;
  }
}

double Bursts::settle_callback(Address function, double host_picoseconds) {
  const Burst burst{.host_picoseconds = host_picoseconds, .to = site_of(nullptr, function)};
  return scale_ * interruptions_.filter(burst, of_callbacks_);
}

double Bursts::settle_start(int rank, double host_picoseconds) {
  is_interpreted_ = true;
  if (source_) host_picoseconds = source_->heading.starts.contains(rank) ? source_->heading.starts[rank] : 0;
  if (saved_) saved_->heading.starts[rank] = host_picoseconds;
  return scale_ * host_picoseconds;
}

bool Bursts::find_traffic(const Rank& rank, Burst& burst) const {
  Burst on_host = burst;
  on_host.host_picoseconds /= scale_;
  const Kinds::Match match = kinds_.find(on_host);
  // Of threads, only the first is sampled, so it has to do a fair part.
  constexpr double least_part = 0.15;
  if (match.kind != nullptr && open_alike(match.kind->opening, burst.opening) &&
      match.kind->first_share * burst.threads > least_part) {
    burst.warm_share = match.is_close ? static_cast<float>(match.kind->warm_share) : 1;
    burst.traffic = &match.kind->traffic;
    burst.is_guessed = match.is_rough || match.kind->is_mixed;
    const double size = time_of_all_threads(on_host) / match.kind->sampled_time;
    const double noise = (on_host.host_picoseconds < short_burst ? same_short_work : same_work) + 4 * uncertainty();
    burst.traffic_factor = static_cast<float>(std::abs(std::log(size)) < std::min(noise, most_same_work) ? 1 : size);
  }
  return !match.is_close && !source_ && rank.turn != start_site && sampling_.is_due(rank.turn);
}

void Bursts::finish() {
  constexpr double worth_a_look = 1e9;
  account_.stood_out = interruptions_.kept();
  if (source_ || account_.computed < worth_a_look) return;
  overall_slowdown_ = slowdown_against_record(host_.core_rate());
  overall_slowdown_ *= host_.spells().unnoticed_slowdown();
}

double Bursts::uncertainty() const {
  if (source_) return source_->heading.uncertainty;
  // What a slow spell costs is known to about half, and less well when few bursts escape it.
  const double slowed = host_.spells().slowed_share();
  const double added = slowed * (host_.spells().usual_slowdown() - 1);
  const double of_slowdowns = added * (1 + slowed) / 2;
  // A core rate makes up for most of a slowdown that lasts, and a tenth is no more than clocks vary by.
  const double of_lasting = std::max(overall_slowdown_ - 1.1, 0.0) / (core_rate_ > 0 ? 3 : 1);
  // As many spells may have passed between two looks as were seen.
  const double of_outliers = outliers_.delay(added * account_.computed) * ranks_ / std::max(account_.computed, 1.0);
  return std::min(std::hypot(std::hypot(of_slowdowns, jitter_.spread() / 2, of_lasting), of_outliers), 1.0);
}

std::string Bursts::text(Origin origin) {
  saved_->heading = {std::move(origin),
                     host_core_rate(),
                     uncertainty(),
                     {kinds_.all().begin(), kinds_.all().end()},
                     saved_->heading.starts};
  return saved_->text();
}

}  // namespace mpiemu::compute
