#include "compute/noise.hpp"

#include <cmath>

namespace mpiemu::compute {
namespace {

// A single rank may be unlucky.
constexpr double interrupted_share_of_rank = 0.05;
constexpr double longest_interruption = 500e6;

// A loop that fills the core's units loses more than the core kernel, which often waits.
constexpr double most_power = 1.5;

constexpr double shortest_with_jitter = 50e6;
// Repetitions that differ by more than this on average do different work. Noise has a long tail.
constexpr double most_deviation = 0.12;
constexpr double deviations_explained = 10;
constexpr double most_explained = 0.4;

// The time that far from the shortest to the longest, or the one below, since noise adds time.
double one_part_in(std::size_t parts, std::vector<double> times) {
  std::ranges::sort(times);
  return times[(times.size() - 1) / parts];
}

// Below the median, since among many ranks one has always had three bad repetitions in five.
double least_disturbed(std::vector<double> times) { return one_part_in(3, std::move(times)); }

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
  return one_part_in(2, {times.begin(), times.begin() + static_cast<std::ptrdiff_t>(std::min(count, times.size()))});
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

bool Slowdowns::Sensitivity::is_known() const { return lessons >= 4; }

double Slowdowns::Sensitivity::usual_power() const {
  return lessons > 0 ? std::clamp(suffered / exposed, 0.0, most_power) : 0;
}

double Slowdowns::Sensitivity::highest_power() const {
  return is_known() ? std::min(0.05 + 3 * usual_power(), most_power) : most_power;
}

double Slowdowns::undo(const Burst& burst, double slowdown, std::optional<double> expected) {
  const double time = burst.host_picoseconds;
  const auto explains = [&](double power) {
    constexpr double margin = 1.05;
    return expected && *expected < time * margin && time < *expected * std::pow(slowdown, power) * margin;
  };
  Sensitivity& of_site = of_sites_[way_of(burst)];
  const bool is_explained = explains(of_site.highest_power());
  // From the others too, or a few short spells would make a site seem immune for good.
  if (explains(most_power)) {
    for (Sensitivity* const each : {&of_site, &of_all_}) {
      ++each->lessons;
      each->suffered += time * std::log(time / *expected);
      each->exposed += time * std::log(slowdown);
    }
  }
  return is_explained ? *expected : time / std::pow(slowdown, (of_site.is_known() ? of_site : of_all_).usual_power());
}

double Slowdowns::undo_unseen(const Burst& burst, double own, const Spells& spells) {
  const double time = burst.host_picoseconds, excess = time - own;
  unseen_.earn(time * spells.slowed_share());
  if (time < Spells::least_slowdown * own) return time;
  constexpr double unseen_per_seen = 0.5, few = 4;
  const Sensitivity& of_site = of_sites_[way_of(burst)];
  const double power = std::min((of_site.is_known() ? of_site : of_all_).highest_power(), 1.0);
  if (!of_all_.is_known() || time > std::pow(spells.worst_slowdown(), power) * own ||
      excess > unseen_.left(unseen_per_seen, few * own))
    return time;
  unseen_.spend(excess);
  return own;
}

void Outliers::add(const Burst& burst, Beat beat, double expected) {
  const double time = burst.host_picoseconds, excess = time - expected;
  if (time < Spells::least_slowdown * expected || time > Spells::most_slowdown * expected) return;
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
  const auto history = histories_.find(key_of(rank, way_of(burst)));
  if (history == histories_.end()) return std::nullopt;
  const Rhythm& rhythm = rhythms_.at(way_of(burst));
  // Until a site has been seen often enough, it is taken to repeat.
  const int period = rhythm.counts[1] < 2 ? 1 : rhythm.period;
  if (period == 0 || period > history->second.count) return std::nullopt;
  return least_disturbed(history->second.repetitions(period));
}

Beat Jitter::beat(int rank, const Burst& burst) const {
  const auto history = histories_.find(key_of(rank, way_of(burst)));
  if (history == histories_.end()) return {};
  const History& own = history->second;
  const int period = rhythms_.at(way_of(burst)).period, pairs = std::min(own.count - period, 24);
  // A cycle that is too long to be seen passes for a short one with some surprises.
  int surprises = 0;
  for (int back = 1; back <= pairs; ++back)
    surprises += std::abs(std::log(own.before(back) / own.before(back + period))) > most_explained ? 1 : 0;
  return {own.count, 6 * surprises < pairs ? period : 0};
}

double Jitter::filter(int rank, const Burst& burst, bool is_measured) {
  const double time = burst.host_picoseconds;
  if (time < shortest_with_jitter && !histories_.contains(key_of(rank, way_of(burst)))) return time;
  History& history = histories_[key_of(rank, way_of(burst))];
  Rhythm& rhythm = rhythms_[way_of(burst)];

  const double deviation = rhythm.deviations[rhythm.period];
  std::vector<double> alike = history.repetitions(rhythm.period);
  alike.push_back(time);
  if (is_measured) learn(rhythm, history, time);
  history.times[history.count++ % history.times.size()] = static_cast<float>(time);

  const double usual = least_disturbed(alike);
  if (alike.size() == 1 ||
      std::abs(std::log(time / usual)) > std::min(deviations_explained * deviation, most_explained))
    return time;
  smoothed_ += time;
  deviation_ += time * deviation;
  return usual;
}

}  // namespace mpiemu::compute
