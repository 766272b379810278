#include "compute/call_times.hpp"

#include "base/statistics.hpp"

namespace mpiemu::compute {

bool open_alike(float a, float b) {
  constexpr float next_to_none = 0.15F;
  return a < 0 || b < 0 || are_within(2, a + next_to_none, b + next_to_none);
}

void CallTimes::add(const Burst& burst, double first_share) {
  entries_[count_++ % kept] = {static_cast<float>(time_of_all_threads(burst)), static_cast<float>(first_share),
                               burst.opening};
}

std::vector<double> CallTimes::times_like(const Burst& burst, double tolerance) const {
  std::vector<double> alike;
  for (const Entry& entry : entries_) {
    if (are_within(tolerance, entry.time, time_of_all_threads(burst)) && open_alike(entry.opening, burst.opening))
      alike.push_back(entry.time);
  }
  return alike;
}

std::optional<double> CallTimes::usual(const Burst& burst, double tolerance) const {
  const std::vector<double> alike = times_like(burst, tolerance);
  return alike.empty() ? std::nullopt : std::optional(median(alike) / burst.threads);
}

std::optional<double> CallTimes::agreed(const Burst& burst, double tolerance, std::size_t least) const {
  const std::vector<double> alike = times_like(burst, tolerance);
  constexpr double closely = 1.1;
  if (alike.size() < least || quantile(alike, 0.75) > closely * quantile(alike, 0.25)) return std::nullopt;
  return median(alike) / burst.threads;
}

std::optional<double> CallTimes::first_share(double time, double tolerance) const {
  std::vector<double> shares;
  for (const Entry& entry : entries_) {
    if (are_within(tolerance, entry.time, time)) shares.push_back(entry.first_share);
  }
  return shares.empty() ? std::nullopt : std::optional(median(shares));
}

}  // namespace mpiemu::compute
