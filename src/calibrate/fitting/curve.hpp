#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/units.hpp"

// Ping-pong curves: finding their straight pieces and their switches.
namespace mpiemu::calibrate {

using Curve = std::map<Bytes, double>;  // seconds by size

// Removes each point that lies far above the trends on both of its sides, and returns their sizes.
std::vector<Bytes> drop_outliers(Curve& curve);

// The first size after which the curve falls well below its trend, as when eager messages had been kept up too long.
std::optional<Bytes> find_drop(const Curve& curve);
// The first size, of those where a library might turn to rendezvous, at which it jumps by more than `least` seconds.
std::optional<Bytes> find_jump(const Curve& curve, double least);

// From `from` bytes on, n bytes take time + n * per_byte seconds. Neither is negative.
struct Line {
  Bytes from = 0;
  double time = 0;
  double per_byte = 0;

  double at(Bytes bytes) const { return time + static_cast<double>(bytes) * per_byte; }
};

// `part` is what is left to explain of the times in `whole`, against which errors are weighed.
// Where the pieces of the part begin, with as few as follow it closely.
std::vector<Bytes> find_pieces(const Curve& part, const Curve& whole);
std::vector<Line> fit_pieces(const Curve& part, const Curve& whole, const std::vector<Bytes>& starts);

}  // namespace mpiemu::calibrate
