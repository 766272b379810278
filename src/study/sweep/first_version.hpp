#pragma once

#include "study/sweep/plan.hpp"
#include "study/sweep/point.hpp"

namespace mpiemu::study {

// A state folder of version 1. It does not say what its points read, so only the files on the command line can be
// checked, by their times.
class FirstVersionFolder {
 public:
  // Nothing unless `mark` is what that version made of this study.
  static std::optional<FirstVersionFolder> open(const std::string& folder, const std::string& mark,
                                                const SweepPlan& plan, const SweepPoint& study);

  std::optional<observe::Result> result_of(std::size_t point) const;
  std::optional<std::string> compute_of(const SweepPoint& point) const;

 private:
  FirstVersionFolder(std::string folder, const SweepPlan& plan, SweepPoint study)
      : folder_(std::move(folder)), plan_(&plan), study_(std::move(study)) {}

  std::string folder_;
  const SweepPlan* plan_;
  SweepPoint study_;
};

}  // namespace mpiemu::study
