#pragma once

#include "base/environment.hpp"
#include "selectors/stack.hpp"

namespace mpiemu::selectors {

struct SelectionRequest {
  std::string selector;                 // a name or a rules file
  std::vector<std::string> algorithms;  // COLLECTIVE=NAME|ID[,segsize=BYTES][,fanout=F][,max_requests=N]
  Environment environment;              // for OMPI_MCA_coll_* and MPICH's like
  int job_ranks = 0;
  bool has_collective_hardware = false;
};

struct AlgorithmUse {
  std::string collective;  // "allreduce", or "iallreduce" if it was not blocking
  std::string algorithm;
  Count calls = 0;
};

// The choice of collective algorithms for one job.
class Selection {
 public:
  // Throws Error for an unknown selector or algorithm, or a malformed rules file or setting.
  explicit Selection(const SelectionRequest& request);
  Selection(const Selection&) = delete;
  Selection& operator=(const Selection&) = delete;

  // What runs the collectives of a new communicator, for all its ranks.
  std::unique_ptr<Stack> stack_for(const colls::Shape& shape, const colls::Shape* remote = nullptr) {
    return std::make_unique<Stack>(components_, ledger_, shape, remote);
  }

  std::vector<AlgorithmUse> algorithms_used() const;
  const std::set<PluginCall>& plugin_calls() const { return ledger_.plugin_calls; }
  // Each environment variable that took effect, as NAME=VALUE.
  const std::vector<std::string>& settings_applied() const { return settings_; }
  // Whether a variable is among those, or has a note.
  bool accounts_for(const std::string& variable) const;
  // What the user should know, such as that a forced algorithm fell back.
  const std::set<std::string>& notes() const { return ledger_.notes; }

 private:
  std::vector<Component> components_;
  std::vector<std::string> settings_;
  std::map<std::string, bool> variables_taken_;
  Ledger ledger_;
};

}  // namespace mpiemu::selectors
