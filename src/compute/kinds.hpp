#pragma once

#include <deque>
#include <map>
#include <optional>
#include <span>

#include "compute/burst.hpp"
#include "compute/host_speed.hpp"
#include "compute/traffic.hpp"

namespace mpiemu::compute {

// What samples have shown of the program's bursts. Those that end at one call and last about as long are of one kind,
// on whichever rank they run.
class Kinds {
 public:
  struct Sampled {
    double share;       // of the burst's time
    double moving = 0;  // the host's picoseconds for the data
    ByDistance traffic{};
  };
  struct Kind {
    Site from = 0;
    Site to = 0;
    double sampled_time = 0;  // of all its threads together, as its traffic is
    // It was sampled on data that the sampler had not met, so its distances are only the most that they could be.
    bool is_tentative = true;
    std::array<Sampled, Phase::most> phases{};
    std::array<double, 3> times_per_byte{};  // the host's own cache, shared cache and memory
    Traffic traffic;
  };

  // Of a burst that ran in the program's own code.
  void add_time(const Burst& burst);
  // What such bursts have lately taken at that call, if any was like it.
  std::optional<double> usual_time(const Burst& burst, double tolerance) const;

  // `ranks` take turns on the host, and so push each other's data out of its caches.
  const Kind& add_sample(const Burst& burst, std::span<const Phase> phases, bool is_tentative, int ranks,
                         HostSpeed& host);
  void add(Kind kind);

  // The nearest kind, if there is any at that call. It stays valid.
  struct Match {
    const Kind* kind = nullptr;
    bool is_close = false;
  };
  Match find(const Burst& burst) const;

  const std::deque<Kind>& all() const { return kinds_; }

 private:
  struct AtCall {
    std::vector<Kind*> kinds;
    std::array<float, 16> times{};
    std::size_t count = 0;
  };

  void work_out_traffic(Kind& kind) const;

  std::deque<Kind> kinds_;
  std::map<Site, AtCall> calls_;
};

}  // namespace mpiemu::compute
