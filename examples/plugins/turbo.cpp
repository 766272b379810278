// A compute model of one's own: what if a core ran faster for the first moments of each burst, until it is warm?
//
//   mpiemu plugin -o turbo.so turbo.cpp
//   mpiemu run -np 64 --plugin ./turbo.so --set compute.model=turbo --set compute.boost_percent=30 ./app

#include <mpiemu/compute.hpp>

#include <algorithm>

namespace {

using namespace mpiemu;
using namespace mpiemu::compute;

class Turbo final : public Model {
 public:
  Turbo(Settings& settings, const platform::Machine& machine)
      : speed_(machine.platform.node.core_speed),
        boosted_speed_(speed_ * (1 + static_cast<double>(settings.count("boost_percent")) / 100)),
        boosted_work_(static_cast<double>(settings.time("boost_time").count()) * boosted_speed_) {}

  Time duration(int /*rank*/, const Burst& burst) override {
    const double boosted = std::min(burst.host_picoseconds, boosted_work_);
    return from_picoseconds(boosted / boosted_speed_ + (burst.host_picoseconds - boosted) / speed_);
  }

  double slowdown(int /*rank*/) const override { return 1 / boosted_speed_; }

 private:
  double speed_;
  double boosted_speed_;
  double boosted_work_;  // in the host's picoseconds
};

const RegisterComputeModel registration({"turbo",
                                         {{"boost_percent", "25", "how much faster a cool core runs"},
                                          {"boost_time", "1ms", "for how long it does"}},
                                         make_model<Turbo>});

}  // namespace
