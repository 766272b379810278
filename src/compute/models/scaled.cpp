// What the core bounds takes its time on the host over the core's speed. What memory bounds takes as long as its data
// needs from where it lies on the simulated machine: in the core's own cache, in its share of L3, or in memory. Ranks
// that share a core each get an equal part of it.

#include <unordered_map>

#include "base/error.hpp"
#include "compute/model.hpp"

namespace mpiemu::compute {
namespace {

class Scaled final : public Model {
 public:
  Scaled(Settings& settings, const platform::Machine& machine)
      : machine_(&machine),
        core_bound_(static_cast<double>(settings.count("core_bound_percent")) / 100),
        memory_bound_(static_cast<double>(settings.count("memory_bound_percent")) / 100),
        spread_(std::array<std::optional<double>, 3>{
            std::nullopt, 0, 1}[settings.choice("traffic", {"by_streams", "in_step", "spread"})]) {
    if (memory_bound_ <= core_bound_)
      throw Error("{}: it must be above core_bound_percent", settings.origin("memory_bound_percent"));
    const platform::Platform& platform = machine.platform;
    slowdowns_ = sharers_ = core_sharers(machine);
    for (std::size_t rank = 0; const platform::Location& at : machine.ranks)
      slowdowns_[rank++] /=
          platform.node.core_speed * (platform.node_speeds.empty() ? 1 : platform.node_speeds[at.node]);
  }

  Time duration(int rank, const Burst& burst) override {
    return from_picoseconds(burst.host_picoseconds * slowdowns_[rank]);
  }
  double slowdown(int rank) const override { return slowdowns_[rank]; }

  Time divide(int rank, const Burst& burst, std::vector<Stream>& streams) override {
    const Traffic& traffic = *burst.traffic;
    const int cores = burst.busy_cores(machine_->cores_per_rank(rank));
    const auto sharers = static_cast<int>(std::ceil(sharers_[rank]));
    const auto [own_cache, all_cache] = caches_of(rank, cores, sharers);
    const double time = burst.host_picoseconds * slowdowns_[rank];
    // For each byte of the sampled burst: how many a core moves in this one, and how long one from memory takes.
    const double size = double{burst.traffic_factor} / cores;
    const Rate bandwidth = machine_->platform.node.core_memory_bandwidth;
    const double from_memory =
        bandwidth.limited() ? size * sharers * 1e12 / bandwidth.bytes_per_second : time * traffic.costs.memory;

    double rest = 0;
    for (const Traffic::Part& part : traffic.parts) {
      const double all = part.bytes.beyond(0), past_own = part.bytes.beyond(own_cache);
      const double past_all = part.bytes.beyond(all_cache);
      const double moving =
          time * ((all - past_own) * traffic.costs.own_cache + (past_own - past_all) * traffic.costs.shared_cache) +
          past_all * from_memory;
      const double busy = part.moving_share / part.share;
      const double bound = std::clamp((busy - core_bound_) / (memory_bound_ - core_bound_), 0.0, 1.0);
      const double for_memory = bound > 0 ? moving * bound / std::max(busy, bound) : 0;
      const double alone = std::max((1 - bound) * part.share * time + for_memory, past_all * from_memory);
      const auto bytes = static_cast<Bytes>(past_all * size);
      const double spread = spread_.value_or(part.plain_share);
      const double streaming = bytes == 0 ? 0 : std::lerp(past_all * from_memory, alone, spread);
      if (bytes > 0) streams.push_back({from_picoseconds(streaming), bytes, cores});
      rest += alone - streaming;
    }
    return from_picoseconds(rest);
  }

 private:
  Count core_of(const platform::Location& at) const {
    return Count{at.node} * machine_->platform.node.cores() + at.core;
  }

  // As places on a miss curve. The ranks of a slice of L3 are taken to have as many threads each.
  std::pair<double, double> caches_of(int rank, int cores, int sharers) {
    const platform::Node& node = machine_->platform.node;
    if (ranks_on_slice_.empty()) {
      for (const platform::Location& at : machine_->ranks) ++ranks_on_slice_[core_of(at) / node.cores_per_l3];
    }
    const int users = std::min(ranks_on_slice_[core_of(machine_->ranks[rank]) / node.cores_per_l3] * cores,
                               node.cores_per_l3 * sharers);
    const auto slice = static_cast<double>(node.l3_slice_size());
    const double own = static_cast<double>(node.l2_size()) / sharers;
    return {ByDistance::position_of(own), ByDistance::position_of(own + slice / users)};
  }

  const platform::Machine* machine_;
  double core_bound_;
  double memory_bound_;
  std::optional<double> spread_;  // unless the streams decide
  std::vector<double> slowdowns_;
  std::vector<double> sharers_;
  std::unordered_map<Count, int> ranks_on_slice_;
};

const RegisterComputeModel scaled(
    {"scaled",
     {{"core_bound_percent", "50", "below this share of the host's bandwidth, prefetching hides a loop's transfers"},
      {"memory_bound_percent", "90", "from this share on, they are all that the loop waits for"},
      {"traffic", "by_streams",
       "spread over its phase, in_step at a core's full rate, or by_streams: spread if it has few"}},
     make_model<Scaled>});

}  // namespace
}  // namespace mpiemu::compute
