#include "calibrate/fitting/path_model.hpp"

#include <fmt/format.h>

#include "base/numbers.hpp"
#include "calibrate/loops/loops.hpp"
#include "platform/quantity.hpp"
#include "transport/protocol.hpp"

namespace mpiemu::calibrate {
namespace {

using platform::Distance;

std::string cost_text(const std::vector<Line>& lines) {
  std::vector<std::string> pieces;
  for (const Line& line : lines) {
    const std::string rate =
        line.per_byte > 1e-16 ? fmt::format(R"(, "rate": "{}")", rate_text(1 / line.per_byte)) : "";
    pieces.push_back(
        fmt::format(R"({{"from": {}, "time": "{}"{}}})", pieces.empty() ? 0 : line.from, time_text(line.time), rate));
  }
  return fmt::format("[{}]", fmt::join(pieces, ", "));
}

// One of the three parts that make up each line.
std::vector<Line> share_of(std::vector<Line> lines, double of_empty, double of_growth) {
  const double empty = lines.front().time;
  for (Line& line : lines) {
    const double base = std::min(line.time, empty);
    line = {line.from, base * of_empty + (line.time - base) * of_growth, line.per_byte * of_growth};
  }
  return lines;
}

Curve stretched(Curve curve, double empty, const PathGuesses& guesses) {
  for (auto& [size, time] : curve)
    time = std::min(time, empty) * guesses.latency_factor + std::max(time - empty, 0.0) * guesses.growth_factor;
  return curve;
}

}  // namespace

sim::Job with_overrides(sim::Job job, const Overrides& overrides) {
  // The user's own come last, and win.
  std::vector<std::string> all;
  for (const auto& [key, value] : overrides) all.push_back(fmt::format("{}={}", key, value));
  job.machine.overrides.insert(job.machine.overrides.begin(), all.begin(), all.end());
  return job;
}

bool is_overridden(const sim::Job& job, const std::string& key) {
  return std::ranges::any_of(job.machine.overrides,
                             [&](const std::string& each) { return each.starts_with(key + '='); });
}

std::string time_text(double seconds) { return fmt::format("{:.4g}us", seconds < 1e-10 ? 0 : seconds * 1e6); }
std::string rate_text(double bytes_per_second) { return fmt::format("{:.4g}GB/s", bytes_per_second / 1e9); }

PathModel::PathModel(const sim::Job& job, const platform::Platform& base, Distance distance, Curve curve,
                     const Limits& limits, double stream_rate, bool is_off_cache)
    : job_(job), distance_(distance), curve_(std::move(curve)), is_off_cache_(is_off_cache), bandwidth_(stream_rate) {
  const double empty = empty_time();
  // A rendezvous between nodes crosses the wire three times. Only long messages tell the rate.
  const double handshake = empty * (distance == Distance::other_node ? 3 : 2);
  for (const auto& [size, time] : curve_) {
    if (time > std::clamp(curve_.rbegin()->second / 4, 3 * handshake, 20 * handshake))
      bandwidth_ = std::max(bandwidth_, static_cast<double>(size) / (time - handshake));
  }
  if (bandwidth_ == 0) {
    bandwidth_ =
        (distance == Distance::other_node ? base.network.bandwidth : base.path(distance).bandwidth).bytes_per_second;
    findings_.emplace_back("no message is long enough to tell the bandwidth, so the base's stays");
  }
  cold_bandwidth_ = is_off_cache ? bandwidth_ : bandwidth_ / 2;
  rendezvous_setup_ = empty;
  if (distance == Distance::other_node) {
    fixed_[key("bandwidth")] = rate_text(bandwidth_);
    fixed_["network.packet_overhead"] = "0";
    // Ping-pong cannot tell the links' latency from the adapters', and here it must only leave room for them.
    fixed_["network.latency"] = time_text(std::min(to_seconds(base.network.latency), empty / 10));
  }
  // Neighbouring ranks would take a nearer path, and never feel the one that is fitted.
  if (distance == Distance::same_socket) {
    for (const platform::NearPath& near : base.near_paths) {
      fixed_[fmt::format("paths.{}", near.name)] = "null";
      findings_.push_back(fmt::format("it takes the place of the base's {} too", near.name));
    }
  }
  choose_limits(base, limits);
  split_curve();
}

std::string PathModel::key(std::string_view name) const {
  return fmt::format("paths.{}.{}", platform::name_of(distance_), name);
}

// Each path gets a copy of the base's protocol, whose own costs are then part of the path's.
void PathModel::choose_limits(const platform::Platform& base, const Limits& limits) {
  const platform::Protocol& block = base.protocols.at(base.path(distance_).protocol);
  const std::string& model = block.model.text;
  const std::string name = fmt::format("{}_{}", model, platform::name_of(distance_));
  const auto setting = [&](std::string_view which) -> std::string& {
    return fixed_[fmt::format("protocols.{}.{}", name, which)];
  };
  fixed_[key("protocol")] = name;
  setting("model") = model;
  for (const auto& [which, value] : block.settings)
    setting(which) = platform::parse_time(value.text) && !parse_number(value.text) ? "0ns" : value.text;

  const std::optional<Bytes> drop = find_drop(curve_);
  const std::optional<Bytes> jump = find_jump(curve_, empty_time() / 2);
  if (drop && distance_ != Distance::other_node) {
    // Eager data is always newly written, so its slope is that of data that is not in the reader's cache.
    const auto last = std::prev(curve_.find(*drop));
    cold_bandwidth_ = static_cast<double>(last->first) / (last->second - empty_time());
    follow_rendezvous_line(*drop);
  }
  // The first size that goes by rendezvous, or 0. A drop shows a limit above the best one, which is for blocking sends
  // only.
  using Sends = transport::Limit::Sends;
  const std::vector<transport::Limit>& declared = transport::find_protocol_model(block.model).limits;
  if (declared.empty()) {
    findings_.push_back(fmt::format("the model {} declares no limit to set, so the base's settings stay", model));
    return;
  }
  const bool has_two_limits = std::ranges::count(declared, Sends::non_blocking, &transport::Limit::sends) > 0;
  const Bytes blocking = limits.blocking ? *limits.blocking + 1 : drop.value_or(jump.value_or(0));
  const Bytes others = limits.non_blocking ? *limits.non_blocking + 1 : drop && has_two_limits ? 0 : blocking;
  if (blocking == 0) {
    findings_.emplace_back("no switch to rendezvous shows, so the base's limit stays");
  } else {
    findings_.push_back(fmt::format("blocking sends turn to rendezvous at {} bytes", blocking));
    if (others == 0) findings_.emplace_back("ping-pong cannot tell where other sends do, so the base's limit stays");
  }
  for (const transport::Limit& limit : declared) {
    const bool is_for_others = limit.sends == Sends::non_blocking;
    const Bytes first = is_for_others ? others : blocking;
    const bool was_measured = (is_for_others ? limits.non_blocking : limits.blocking).has_value();
    if (first > 0 && (was_measured || !limit.needs_measuring))
      setting(limit.key) = std::to_string(first + limit.offset);
  }
}

// The line through the first sizes after a drop gives the rate of a single copy, and what setting one up takes.
void PathModel::follow_rendezvous_line(Bytes first) {
  const auto next = curve_.lower_bound(2 * first);
  if (next == curve_.end()) return;
  const double per_byte = (next->second - curve_.at(first)) / static_cast<double>(next->first - first);
  const double setup = curve_.at(first) - per_byte * static_cast<double>(first) - 2 * empty_time();
  if (per_byte <= 0 || setup < rendezvous_setup_) return;
  bandwidth_ = std::max(bandwidth_, 1 / per_byte);
  rendezvous_setup_ = setup;
}

// The model itself says which sizes go by rendezvous: those that feel its cost.
void PathModel::split_curve() {
  Overrides overrides;
  add_frame(overrides, {});
  const Curve without = left_to_explain(overrides, curve_);
  overrides[key("rendezvous_cost")] = "1s";
  for (const auto& [size, left] : left_to_explain(overrides, curve_)) {
    (without.at(size) - left > 0.5 ? rendezvous_ : eager_)[size] = curve_.at(size);
  }
  if (eager_.empty()) eager_.insert(rendezvous_.extract(rendezvous_.begin()));
}

// All but the piecewise costs.
void PathModel::add_frame(Overrides& overrides, const PathGuesses& guesses) const {
  overrides.insert(fixed_.begin(), fixed_.end());
  for (const char* cost : {"latency", "send_overhead", "receive_overhead", "rendezvous_cost"})
    overrides[key(cost)] = "0";
  const double empty = empty_time() * guesses.latency_factor;
  overrides[key("control_overhead")] = time_text(empty * guesses.control_share);
  if (distance_ == Distance::other_node) {
    overrides["network.bandwidth"] = rate_text(bandwidth_ * (1 + guesses.further_links));
    return;
  }
  overrides[key("bandwidth")] = rate_text(bandwidth_ / guesses.growth_factor);
  overrides[key("cold_bandwidth")] =
      rate_text(std::min(bandwidth_, cold_bandwidth_ * guesses.cold_factor) / guesses.growth_factor);
  overrides[key("sender_change")] = time_text(empty * guesses.sender_change);
}

Curve PathModel::left_to_explain(const Overrides& overrides, const Curve& curve) const {
  const Series series{
      {.pattern = Pattern::pingpong, .distance = distance_, .ranks = 2, .loop = {.is_off_cache = is_off_cache_}},
      curve};
  const std::vector<double> simulated = repeat_benchmark(with_overrides(job_, overrides), series);
  Curve left = curve;
  auto time = simulated.begin();
  for (auto& point : left) point.second -= *time++;
  return left;
}

void PathModel::add_to(Overrides& overrides, const PathGuesses& guesses) const {
  add_frame(overrides, guesses);
  const auto fit = [&](const Curve& measured, std::vector<Bytes>& starts) {
    const Curve curve = stretched(measured, empty_time(), guesses);
    const Curve left = left_to_explain(overrides, curve);
    if (starts.empty()) starts = find_pieces(left, curve);
    return fit_pieces(left, curve, starts);
  };
  const std::vector<Line> eager = fit(eager_, eager_starts_);
  const double empty = 1 + guesses.send_weight + guesses.receive_weight;
  const double growth = 1 + guesses.send_growth_weight + guesses.receive_growth_weight;
  overrides[key("latency")] = cost_text(share_of(eager, 1 / empty, 1 / growth));
  overrides[key("send_overhead")] =
      cost_text(share_of(eager, guesses.send_weight / empty, guesses.send_growth_weight / growth));
  overrides[key("receive_overhead")] =
      cost_text(share_of(eager, guesses.receive_weight / empty, guesses.receive_growth_weight / growth));
  if (rendezvous_.empty()) return;

  // Below its first measured size, a rendezvous's cost runs down to what setting it up takes.
  std::vector<Line> lines = fit(rendezvous_, rendezvous_starts_);
  const Line first = lines.front();
  const double setup = rendezvous_setup_ * guesses.latency_factor * guesses.setup_factor;
  lines.insert(lines.begin(),
               {0, setup, std::max(first.at(first.from) - setup, 0.0) / static_cast<double>(first.from)});
  overrides[key("rendezvous_cost")] = cost_text(lines);
}

}  // namespace mpiemu::calibrate
