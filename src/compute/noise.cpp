#include "compute/noise.hpp"

#include <cmath>

namespace mpiemu::compute {
namespace {

// A single rank may be unlucky.
constexpr double interrupted_share_of_rank = 0.05;
constexpr double longest_interruption = 500e6;

constexpr int enough_lessons = 4;

constexpr double shortest_with_jitter = 50e6;
// Repetitions that differ by more than this on average do different work. Noise has a long tail.
constexpr double most_deviation = 0.12;
constexpr double deviations_explained = 10;
constexpr double most_explained = 0.4;

// Of an even number the lower, since noise adds time.
double lower_median(std::vector<double> times) {
  std::ranges::sort(times);
  return times[(times.size() - 1) / 2];
}

}  // namespace

double Interruptions::filter(const Burst& burst, Allowance& of_rank, const Details& details) {
  constexpr double worst_fault = 400e6, bad_fault = 50e6, worst_in_all = 2e9;
  Recent& recent = sites_[way_of(burst) % sites_.size()];
  const Recent before = recent;
  const double time = filter(burst, of_rank);
  const double faults = recent.page_faults = details.for_page_faults > 0 ? details.page_faults : 0;
  if (faults == 0 || before.key != recent.key || before.count < 2) return time;

  const double usual = before.median();
  const bool are_usual = faults < 1.2 * before.page_faults + 1 && before.page_faults < 1.2 * faults + 1;
  const bool are_strays = faults <= 2 && time > 1.2 * before.second_longest();
  const double explained =
      details.for_page_faults + (time > usual ? std::min(worst_fault + faults * bad_fault, worst_in_all) : 0);
  return (are_usual || are_strays) && std::abs(time - usual) < explained ? usual : time;
}

double Interruptions::Recent::median() const {
  return lower_median({times.begin(), times.begin() + static_cast<std::ptrdiff_t>(std::min(count, times.size()))});
}

// One of them may have been interrupted itself, but two long ones are the program's.
double Interruptions::Recent::second_longest() const {
  std::array<float, 2> longest{};
  std::ranges::partial_sort_copy(times, longest, std::greater{});
  return longest[1];
}

double Interruptions::judge(double time, const Recent& recent, Allowance& of_rank) {
  if (time <= 1.2 * recent.second_longest() + shortest) return time;
  const double usual = recent.median(), excess = time - usual;
  if (excess > of_rank.left(interrupted_share_of_rank, longest_)) return time;
  // What comes more often than interruptions do runs up a debt, and so is all kept.
  const double credit = 4 * longest_, left = of_all_.left(share_of_all_, credit);
  if (left > -credit) of_all_.spend(excess);
  if (excess > left) {
    kept_ += excess;
    return time;
  }
  of_rank.spend(excess);
  longest_ = std::clamp(2 * excess, longest_, longest_interruption);
  return usual;
}

std::optional<double> Interruptions::usual(const Burst& burst) const {
  const Recent& recent = sites_[way_of(burst) % sites_.size()];
  if (recent.key != way_of(burst) || recent.count == 0) return std::nullopt;
  return recent.median();
}

double Slowdowns::most_suffered(double slowdown) const {
  return lessons_ < enough_lessons ? slowdown
                                   : std::pow(slowdown, std::clamp(0.05 + 2 * suffered_ / exposed_, 0.05, 1.0));
}

double Slowdowns::undo(double time, double slowdown, std::optional<double> expected) {
  constexpr double margin = 1.05;
  if (!expected || *expected > time * margin || *expected * most_suffered(slowdown) * margin < time)
    return exposed_ > 0 ? time / std::pow(slowdown, std::clamp(suffered_ / exposed_, 0.0, 1.0)) : time;
  ++lessons_;
  suffered_ += time * std::log(time / *expected);
  exposed_ += time * std::log(slowdown);
  return *expected;
}

double Slowdowns::undo_unseen(double time, double own, const HostSpeed& host) {
  unseen_.earn(time * host.slowed_share());
  constexpr double unseen_per_seen = 0.5, few = 4;
  const double excess = time - own;
  if (lessons_ < enough_lessons || time < HostSpeed::least_slowdown * own ||
      time > most_suffered(host.worst_slowdown()) * own || excess > unseen_.left(unseen_per_seen, few * own))
    return time;
  unseen_.spend(excess);
  return own;
}

void Outliers::add(const Burst& burst, Beat beat, double expected) {
  const double time = burst.host_picoseconds, excess = time - expected;
  if (time < HostSpeed::least_slowdown * expected || time > HostSpeed::most_slowdown * expected) return;
  Round& round = rounds_[burst.to];
  if (round.number != beat.number) round = {beat.number};
  excess_ += excess;
  delay_ += std::max(excess - round.longest, 0.0);
  round.longest = std::max(round.longest, excess);
}

std::vector<double> Jitter::History::repetitions(int period) const {
  std::vector<double> earlier;
  for (int back = period; back > 0 && back <= std::min(count, most_repetitions * period); back += period)
    earlier.push_back(before(back));
  return earlier;
}

std::uint64_t Jitter::key_of(int rank, const Burst& burst) {
  return static_cast<std::uint64_t>(rank + 1) << 32 | way_of(burst);
}

void Jitter::learn(Rhythm& rhythm, const History& history, double time) {
  constexpr int memory = 64;
  constexpr double widest = 0.5;
  rhythm.period = 0;
  double best = most_deviation;
  for (int period = 1; period <= longest_period; ++period) {
    int& count = rhythm.counts[period];
    double& deviation = rhythm.deviations[period];
    if (period <= history.count) {
      count = std::min(count + 1, memory);
      // A rare real difference must not pass for wider noise.
      const double most = count <= 2 ? widest : std::min(3 * deviation + 0.002, widest);
      deviation += (std::min(std::abs(std::log(time / history.before(period))), most) - deviation) / count;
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
  const Rhythm& rhythm = rhythms_.at(key_of(-1, burst));
  // Until a site has been seen often enough, it is taken to repeat.
  const int period = rhythm.counts[1] < 2 ? 1 : rhythm.period;
  if (period == 0 || period > history->second.count) return std::nullopt;
  return lower_median(history->second.repetitions(period));
}

Beat Jitter::beat(int rank, const Burst& burst) const {
  const auto history = histories_.find(key_of(rank, burst));
  if (history == histories_.end()) return {};
  const History& own = history->second;
  const int period = rhythms_.at(key_of(-1, burst)).period, pairs = std::min(own.count - period, 24);
  // A cycle that is too long to be seen passes for a short one with some surprises.
  int surprises = 0;
  for (int back = 1; back <= pairs; ++back)
    surprises += std::abs(std::log(own.before(back) / own.before(back + period))) > most_explained ? 1 : 0;
  return {own.count, 6 * surprises < pairs ? period : 0};
}

double Jitter::filter(int rank, const Burst& burst, bool is_measured) {
  const double time = burst.host_picoseconds;
  if (time < shortest_with_jitter && !histories_.contains(key_of(rank, burst))) return time;
  History& history = histories_[key_of(rank, burst)];
  Rhythm& rhythm = rhythms_[key_of(-1, burst)];

  const double deviation = rhythm.deviations[rhythm.period];
  std::vector<double> alike = history.repetitions(rhythm.period);
  alike.push_back(time);
  if (is_measured) learn(rhythm, history, time);
  history.times[history.count++ % history.times.size()] = static_cast<float>(time);

  const double usual = lower_median(alike);
  if (alike.size() == 1 ||
      std::abs(std::log(time / usual)) > std::min(deviations_explained * deviation, most_explained))
    return time;
  smoothed_ += time;
  deviation_ += time * deviation;
  return usual;
}

}  // namespace mpiemu::compute
