// A burst takes its time on the host over the core's speed. Ranks that share a core each get an equal part of it.

#include <unordered_map>

#include "compute/model.hpp"

namespace mpiemu::compute {
namespace {

class Scaled final : public Model {
 public:
  Scaled(Settings& /*settings*/, const platform::Machine& machine) {
    const platform::Platform& platform = machine.platform;
    const auto core_of = [&](const platform::Location& at) { return Count{at.node} * platform.node.cores() + at.core; };
    std::unordered_map<Count, int> sharers;
    for (const platform::Location& at : machine.ranks) ++sharers[core_of(at)];
    slowdowns_.reserve(machine.ranks.size());
    for (const platform::Location& at : machine.ranks) {
      const double node_speed = platform.node_speeds.empty() ? 1 : platform.node_speeds[at.node];
      slowdowns_.push_back(sharers[core_of(at)] / (platform.node.core_speed * node_speed));
    }
  }

  Time duration(int rank, const Burst& burst) override {
    return from_picoseconds(burst.host_picoseconds * slowdowns_[rank]);
  }
  double slowdown(int rank) const override { return slowdowns_[rank]; }

 private:
  std::vector<double> slowdowns_;
};

const RegisterComputeModel scaled({"scaled", {}, make_model<Scaled>});

}  // namespace
}  // namespace mpiemu::compute
