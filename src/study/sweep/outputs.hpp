#pragma once

#include "observe/result.hpp"
#include "study/sweep/plan.hpp"

namespace mpiemu::study {

// A finished sweep, in each of its forms.
struct SweepOutputs {
  const SweepPlan& plan;
  std::string title;
  std::vector<observe::Result> results;  // by point

  // Each once, with how many points have it unless all do.
  std::vector<std::string> notes() const;
  std::string text() const;
  std::string csv() const;
  std::string json() const;
  std::string html() const;
};

}  // namespace mpiemu::study
