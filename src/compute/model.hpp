#pragma once

#include <memory>

#include "compute/burst.hpp"
#include "compute/traffic.hpp"
#include "platform/machine.hpp"
#include "transport/settings.hpp"

namespace mpiemu::compute {

using transport::Parameter;
using transport::Settings;

// A part of a burst in which its cores draw on memory.
struct Stream {
  Time duration;  // with the memory to themselves
  Bytes bytes;    // of each
  int cores;
};

// What the host's bursts take on the simulated cores. One instance serves all ranks.
class Model {
 public:
  virtual ~Model() = default;

  // A rank's bursts come in their order, and none is empty.
  virtual Time duration(int rank, const Burst& burst) = 0;

  // Is asked instead for a burst whose traffic is known. It adds the parts that share the memory's bandwidth with other
  // ranks and with messages, and returns the time of the rest.
  virtual Time divide(int rank, const Burst& burst, std::vector<Stream>& /*streams*/) { return duration(rank, burst); }

  // How many times longer than on the host a very short burst takes, at least. A loop that only reads the clock goes by
  // this, since asking at each turn would take longer than the turn.
  virtual double slowdown(int rank) const = 0;
};

struct ComputeModel {
  std::string_view name;
  std::vector<Parameter> parameters;
  // The machine outlives the model.
  std::unique_ptr<Model> (*make)(Settings& settings, const platform::Machine& machine);
};

// A static object of this type makes a model available to platforms.
struct RegisterComputeModel {
  explicit RegisterComputeModel(ComputeModel model);
};

template <typename Derived>
std::unique_ptr<Model> make_model(Settings& settings, const platform::Machine& machine) {
  return std::make_unique<Derived>(settings, machine);
}

// Throws Error, naming where the setting was made, if there is no such model.
const ComputeModel& find_compute_model(const platform::Setting& name);

}  // namespace mpiemu::compute
