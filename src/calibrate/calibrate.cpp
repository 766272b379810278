#include "calibrate/calibrate.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/error.hpp"
#include "calibrate/fitting/devices.hpp"
#include "calibrate/fitting/least_squares.hpp"
#include "calibrate/fitting/node_figures.hpp"
#include "calibrate/fitting/path_model.hpp"
#include "calibrate/loops/loops.hpp"

namespace mpiemu::calibrate {
namespace {

using platform::Distance;

// More points than this slow a fit down and no longer move it.
constexpr std::size_t most_points = 700;

constexpr const char* message_bandwidth_key = "node.message_bandwidth";

// Something that holds for all traffic on the machine, and that a ping-pong curve leaves open.
struct Unknown {
  enum class Kind : std::uint8_t { share, addend, rate, frequency, time };
  std::string name;
  Kind kind;
  double start;
  double PathGuesses::* guess = nullptr;  // if it is null, `name` is a key of the platform
  std::vector<Distance> paths;

  // The fit moves each by factors, except that an addend starts from nothing.
  double at(double position) const {
    return kind == Kind::addend ? std::abs(position) / 2 : start * std::exp(position);
  }
  std::string text(double position) const {
    if (kind == Kind::frequency) return fmt::format("{:.4g}M/s", at(position) / 1e6);
    return kind == Kind::rate   ? rate_text(at(position))
           : kind == Kind::time ? time_text(at(position))
                                : fmt::format("{:.3g}", at(position));
  }
};

std::string label_of(Distance distance) { return std::string(platform::name_of(distance)); }

// Every kth point, with a different first one in each series.
std::vector<Series> thinned(std::vector<Series> all) {
  std::size_t points = 0;
  for (const Series& series : all) points += series.seconds.size();
  const std::size_t stride = (points + most_points - 1) / most_points;
  for (std::size_t at = 0; at < all.size(); ++at) {
    std::size_t position = at;
    if (all[at].seconds.size() > stride)
      std::erase_if(all[at].seconds, [&](const auto&) { return position++ % stride != 0; });
  }
  return all;
}

class Calibrator {
 public:
  // `inherited` holds the keys that stay unless they are fitted.
  Calibrator(const sim::Job& job, const std::vector<Series>& series, Overrides fixed, Overrides inherited,
             Calibration& result)
      : job_(job),
        series_(series),
        fixed_(std::move(fixed)),
        inherited_(std::move(inherited)),
        base_(sim::machine_for(with_overrides(with_overrides(job, fixed_), inherited_)).platform),
        result_(result) {
    for (const Series& each : series) {
      if (!is_simulated(*each.setup.pattern) || each.setup.pattern == Pattern::pingpong) continue;
      others_.push_back(each);
      uses_nodes_inside_ |= each.setup.distance != Distance::other_node;
    }
    others_ = thinned(others_);
  }

  void run(const study::OnProgress& on_progress) {
    for (const Distance distance : {Distance::same_socket, Distance::same_node, Distance::other_node})
      add_path(distance);
    if (paths_.empty()) throw Error("there is nothing to fit: give a ping-pong, or a collective");
    list_unknowns();
    const auto residuals_at = [&](const std::vector<double>& positions) {
      const sim::Job job = with_overrides(job_, overrides_at(positions));
      std::vector<double> residuals;
      for (const Series& series : others_) {
        auto measured = series.seconds.begin();
        for (const double predicted : repeat_benchmark(job, series))
          residuals.push_back(std::log(std::max(predicted, 1e-12) / measured++->second));
      }
      // Ping-pong is solved for, but a guess that leaves no room for that must pay.
      for (const Series& series : series_) {
        if (series.setup.pattern != Pattern::pingpong || others_.empty()) continue;
        auto measured = series.seconds.begin();
        for (const double predicted : repeat_benchmark(job, series))
          residuals.push_back(3 * std::log(predicted / measured++->second));
      }
      return residuals;
    };
    const Fit fit = fit_robustly(unknowns_.size(), residuals_at, on_progress);
    for (std::size_t at = 0; at < unknowns_.size(); ++at) {
      result_.parameters.push_back({unknowns_[at].name, unknowns_[at].text(fit.values[at]), fit.spreads[at] < 0.5});
    }
    result_.overrides = with_overrides(job_, overrides_at(fit.values)).machine.overrides;
    const auto is_measured = [&](Distance distance) {
      return find(Pattern::pingpong, distance) != nullptr && !has_guessed_latency_.contains(distance);
    };
    if (paths_.contains(Distance::other_node)) result_.calibrated.erase(platform::Input::network);
    if (is_measured(Distance::other_node)) result_.calibrated.insert(platform::Input::network);
    if (is_measured(Distance::same_socket) && (is_measured(Distance::same_node) || base_.node.sockets == 1)) {
      result_.calibrated.insert(platform::Input::node);
    } else if (!borrowed_.empty()) {
      result_.calibrated.erase(platform::Input::node);
    }
  }

 private:
  const Series* find(Pattern pattern, std::optional<Distance> distance = {}) const {
    const auto found = std::ranges::find_if(
        series_, [&](const Series& each) { return each.setup.pattern == pattern && each.setup.distance == distance; });
    return found == series_.end() ? nullptr : &*found;
  }

  void add_path(Distance distance) {
    const Series* measured = find(Pattern::pingpong, distance);
    if (distance == Distance::same_node && base_.node.sockets == 1) {
      if (measured != nullptr)
        throw Error("same_node lies between sockets, but the base has only one; give --set node.sockets=2");
      return;
    }
    if (measured == nullptr && (distance == Distance::other_node || !uses_nodes_inside_)) {
      result_.findings.push_back(label_of(distance) + ": not measured, so the base's path stays");
      return;
    }
    Curve curve = measured != nullptr ? measured->seconds : borrowed_curve(distance);
    if (measured == nullptr) borrowed_.push_back(distance);
    if (const std::vector<Bytes> outliers = drop_outliers(curve); !outliers.empty()) {
      result_.findings.push_back(
          fmt::format("{}: left out as outliers: {} bytes", label_of(distance), fmt::join(outliers, ", ")));
    }
    if (curve.size() < 3)
      throw Error("the ping-pong for {} has {} sizes, and a curve needs at least 3", label_of(distance), curve.size());
    if (measured != nullptr) add_empty_message(distance, curve);
    const auto limit = [&](Pattern pattern) {
      const Series* series = find(pattern, distance);
      return series == nullptr ? std::nullopt : std::optional(series->seconds.begin()->first);
    };
    const PathModel& path =
        paths_
            .try_emplace(distance, with_overrides(job_, fixed_), base_, distance, curve,
                         PathModel::Limits{limit(Pattern::eager_limit), limit(Pattern::isend_eager_limit)},
                         stream_rate(distance), measured != nullptr && measured->setup.loop.is_off_cache)
            .first->second;
    if (measured == nullptr)
      return result_.findings.push_back(label_of(distance) + ": no ping-pong, so the base's curve is stretched to fit");
    for (const std::string& finding : path.findings()) result_.findings.push_back(label_of(distance) + ": " + finding);
  }

  // The fit starts from the time of an empty message, which a curve of long ones does not have.
  void add_empty_message(Distance distance, Curve& curve) {
    constexpr Bytes short_message = 256, eager_message = 8192;
    const auto [size, time] = *curve.begin();
    const auto next = curve.lower_bound(std::min(2 * size, curve.rbegin()->first));
    const double at_zero =
        time - (next->second - time) / static_cast<double>(next->first - size) * static_cast<double>(size);
    if (size <= short_message || (size <= eager_message && at_zero > 0.9 * time)) return;
    // A rendezvous crosses the wire three times.
    const double guess = std::min(at_zero, time) / (size > eager_message ? 3 : 1);
    curve[1] = std::max(guess, std::min(borrowed_curve(distance).begin()->second / 2, time / 10));
    has_guessed_latency_.insert(distance);
    result_.warnings.push_back(fmt::format(
        "{}: no message below {} bytes was measured, so the time of short ones is a guess", label_of(distance), size));
  }

  Curve borrowed_curve(Distance distance) const {
    Series series{{.pattern = Pattern::pingpong, .distance = distance, .ranks = 2}};
    for (Bytes size = 1; size <= 1 << 20; size *= 2) series.seconds[size] = 0;
    auto point = series.seconds.begin();
    for (const double seconds : repeat_benchmark(job_, series)) point++->second = seconds;
    return series.seconds;
  }

  // A single pair's, since several may have several adapters or cores.
  double stream_rate(Distance distance) const {
    const Series* series = find(Pattern::stream, distance);
    double best = 0;
    if (series == nullptr || series->setup.ranks != 2) return best;
    for (const auto& [bytes, seconds] : series->seconds) best = std::max(best, static_cast<double>(bytes) / seconds);
    return best;
  }

  void add_key(const std::string& key, Unknown::Kind kind, double start) {
    if (!fixed_.contains(key) && !is_overridden(job_, key) && std::isfinite(start) && start > 0)
      unknowns_.push_back({key, kind, start});
  }

  // They start from even shares inside a node, and from a network whose time is mostly latency. A protocol packet
  // starts at what sending an empty message costs.
  void list_unknowns() {
    using enum Unknown::Kind;
    std::vector<Distance> inside;
    for (const auto& path : paths_) {
      if (path.first != Distance::other_node) inside.push_back(path.first);
    }
    const auto add_shares = [&](const std::string& where, const std::vector<Distance>& paths, double weight,
                                double growth_weight) {
      unknowns_.push_back({where + ": send overhead / latency", share, weight, &PathGuesses::send_weight, paths});
      unknowns_.push_back({where + ": receive overhead / latency", share, weight, &PathGuesses::receive_weight, paths});
      unknowns_.push_back({where + ": the sender's growth with size / the latency's", share, growth_weight,
                           &PathGuesses::send_growth_weight, paths});
      unknowns_.push_back({where + ": the receiver's growth with size / the latency's", share, growth_weight,
                           &PathGuesses::receive_growth_weight, paths});
      unknowns_.push_back({where + ": control overhead / empty message", share, weight / (1 + 2 * weight),
                           &PathGuesses::control_share, paths});
      unknowns_.push_back(
          {where + ": rendezvous set-up / the curve's hint", share, 1, &PathGuesses::setup_factor, paths});
    };
    if (paths_.contains(Distance::other_node)) {
      add_shares("between nodes", {Distance::other_node}, 0.2, 0.5);
      unknowns_.push_back({"between nodes: a node's bandwidth beyond one transfer's",
                           addend,
                           0,
                           &PathGuesses::further_links,
                           {Distance::other_node}});
      add_key("network.message_rate", frequency, 1 / to_seconds(base_.network.message_gap));
    }
    if (inside.empty()) return;
    add_shares("inside a node", inside, 1, 4);
    unknowns_.push_back(
        {"inside a node: change of sender / empty message", addend, 0, &PathGuesses::sender_change, inside});
    for (const Distance distance : inside) {
      unknowns_.push_back({label_of(distance) + ": cold bandwidth / the curve's hint",
                           share,
                           1,
                           &PathGuesses::cold_factor,
                           {distance}});
    }
    if (!borrowed_.empty()) {
      unknowns_.push_back(
          {"inside a node: empty message / the base's", share, 1, &PathGuesses::latency_factor, borrowed_});
      unknowns_.push_back(
          {"inside a node: growth with size / the base's", share, 1, &PathGuesses::growth_factor, borrowed_});
    }
    double fastest = 0;
    for (const Distance distance : inside) fastest = std::max(fastest, paths_.at(distance).bandwidth());
    add_key("node.source_bandwidth", rate, fastest);
    const Rate of_messages = base_.node.message_bandwidth;
    add_key(message_bandwidth_key, rate,
            (of_messages.limited() ? of_messages : base_.node.memory_bandwidth).bytes_per_second);
    if (base_.node.sockets > 1)
      add_key("node.inter_socket_bandwidth", rate, base_.node.inter_socket_bandwidth.bytes_per_second);
    add_key("node.copy_rate", rate, base_.node.copy_rate.bytes_per_second);
    add_key("node.reduce_rate", rate, base_.node.reduce_rate.bytes_per_second);
    add_key("mpi.post_overhead", time, to_seconds(base_.post_overhead));
  }

  Overrides overrides_at(const std::vector<double>& positions) const {
    Overrides overrides = fixed_;
    overrides.insert(inherited_.begin(), inherited_.end());
    std::map<Distance, PathGuesses> guesses;
    for (std::size_t at = 0; at < unknowns_.size(); ++at) {
      const Unknown& unknown = unknowns_[at];
      if (unknown.guess == nullptr) overrides[unknown.name] = unknown.text(positions[at]);
      for (const Distance distance : unknown.paths) guesses[distance].*unknown.guess = unknown.at(positions[at]);
    }
    for (const auto& [distance, path] : paths_) path.add_to(overrides, guesses[distance]);
    return overrides;
  }

  const sim::Job& job_;
  const std::vector<Series>& series_;
  Overrides fixed_;
  Overrides inherited_;
  platform::Platform base_;
  std::vector<Series> others_;  // all that is simulated but ping-pong
  bool uses_nodes_inside_ = false;
  std::map<Distance, PathModel> paths_;
  std::vector<Distance> borrowed_;
  std::set<Distance> has_guessed_latency_;
  std::vector<Unknown> unknowns_;
  Calibration& result_;
};

void calibrate_hosts(const sim::Job& job, const std::vector<Series>& series,
                     const std::function<double()>& host_compute, const study::OnProgress& on_progress,
                     Calibration& result) {
  const platform::Platform base = sim::machine_for(job).platform;
  if (std::holds_alternative<platform::SimGridFile>(base.network.topology))
    throw Error("the base must be a JSON platform");
  const NodeFigures figures = find_node_figures(job, series, host_compute, result);
  if (figures.overrides.contains("node.core_memory_bandwidth") || figures.overrides.contains("node.memory_bandwidth"))
    result.calibrated.erase(platform::Input::memory);
  result.calibrated.insert(figures.measured.begin(), figures.measured.end());
  // A new memory_bandwidth would unset it.
  Overrides inherited;
  if (const Rate rate = base.node.message_bandwidth;
      rate.limited() && figures.overrides.contains("node.memory_bandwidth"))
    inherited[message_bandwidth_key] = rate_text(rate.bytes_per_second);

  const bool has_messages =
      std::ranges::any_of(series, is_simulated, [](const Series& each) { return *each.setup.pattern; });
  if (!has_messages && result.parameters.empty()) {
    throw Error("there is nothing to fit: {}",
                result.warnings.empty() ? "give a ping-pong, a collective or a triad, for keys that --set does not give"
                                        : result.warnings.front());
  }
  if (!figures.measured.contains(platform::Input::cores) && !base.calibrated.contains(platform::Input::cores) &&
      !is_overridden(job, "node.core_speed") && !is_overridden(job, "node.core_rate"))
    result.parameters.push_back({"node.core_speed", fmt::format("{}", base.node.core_speed), false});
  if (has_messages) return Calibrator(job, series, figures.overrides, inherited, result).run(on_progress);
  result.overrides = with_overrides(with_overrides(job, figures.overrides), inherited).machine.overrides;
}

}  // namespace

Calibration calibrate(const sim::Job& job, const std::vector<Series>& series,
                      const std::function<double()>& host_compute, const study::OnProgress& on_progress) {
  std::vector<Series> on_hosts;
  std::vector<Series> on_devices;
  for (const Series& each : series) (each.setup.buffers.empty() ? on_hosts : on_devices).push_back(each);
  const platform::Platform base = sim::machine_for(job).platform;
  if (!on_devices.empty() && !base.gpus)
    throw Error("buffers lay on GPUs, and the base has none; give one that has, as in --base dgx-a100");
  Calibration result{job.machine.overrides, base.calibrated};
  if (!on_hosts.empty()) calibrate_hosts(job, on_hosts, host_compute, on_progress, result);
  if (!on_devices.empty()) calibrate_devices(job, on_devices, on_progress, result);
  return result;
}

}  // namespace mpiemu::calibrate
