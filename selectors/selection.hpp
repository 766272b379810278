#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/environment.hpp"
#include "colls/call.hpp"

namespace mpiemu::selectors {

struct SelectionRequest {
  std::string selector;                 // a name or a rules file
  std::vector<std::string> algorithms;  // COLLECTIVE=NAME|ID[,segsize=BYTES][,fanout=F]
  Environment environment;              // for OMPI_MCA_coll_*
  bool has_collective_hardware = false;
};

// How often an algorithm served a collective, counting each call once and not once per rank.
struct AlgorithmUse {
  std::string collective;  // "allreduce", or "iallreduce" if it was not blocking
  std::string algorithm;
  Count calls = 0;
};

// The choice of collective algorithms for one job.
class Selection {
 public:
  // Throws Error for an unknown selector or algorithm, or a malformed rules file or setting.
  static std::unique_ptr<Selection> make(const SelectionRequest& request);
  virtual ~Selection() = default;

  // What runs the collectives of a new communicator, for all its ranks. The shape outlives it.
  virtual std::shared_ptr<colls::Dispatcher> dispatcher_for(const colls::Shape& shape) = 0;

  virtual std::vector<AlgorithmUse> algorithms_used() const = 0;
  // Each environment variable that changed the choice, as NAME=VALUE.
  virtual std::vector<std::string> settings_applied() const = 0;
  // What the user should know, such as that a forced algorithm fell back.
  virtual std::vector<std::string> notes() const = 0;
};

}  // namespace mpiemu::selectors
