#pragma once

#include "calibrate/calibrate.hpp"
#include "calibrate/fitting/path_model.hpp"

namespace mpiemu::calibrate {

// The figures of a node that follow from measurements without a simulation, as they are found.
class NodeFigures {
 public:
  NodeFigures(const sim::Job& job, Calibration& report) : job_(job), report_(report) {}

  bool is_set_by_user(const std::string& key) const { return is_overridden(job_, key); }
  // Unless the user has set it.
  void set(const std::string& key, const std::string& value, bool is_determined = true);
  void add_finding(std::string text) { report_.findings.push_back(std::move(text)); }
  void warn(std::string text) { report_.warnings.push_back(std::move(text)); }
  void warn_of_no_compute(std::string_view what);
  // With what is set so far.
  platform::Node node() const;

  Overrides overrides;
  std::set<platform::Input> measured;

 private:
  const sim::Job& job_;
  Calibration& report_;
};

// Caches, the cores' speed, page faults, copies, reductions and memory. Throws Error.
NodeFigures find_node_figures(const sim::Job& job, const std::vector<Series>& series,
                              const std::function<double()>& host_compute, Calibration& report);

}  // namespace mpiemu::calibrate
