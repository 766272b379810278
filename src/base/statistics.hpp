#pragma once

#include <algorithm>
#include <vector>

namespace mpiemu {

// Interpolated between neighbours. There must be a value.
inline double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  const double position = share * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  const double next = values[std::min(below + 1, values.size() - 1)];
  return values[below] + (next - values[below]) * (position - static_cast<double>(below));
}

inline double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

inline bool are_within(double factor, double a, double b) { return a < factor * b && b < factor * a; }

}  // namespace mpiemu
