#pragma once

#include <algorithm>
#include <vector>

#include "base/function.hpp"
#include "observe/result.hpp"

namespace mpiemu::sim {

// Where the ranks' time goes. It sums seconds, since picoseconds of all ranks could overflow.
class Profile {
 public:
  void add_call(const ApiFunction& function) {
    const auto number = static_cast<std::size_t>(function.id);
    if (functions_.size() <= number) functions_.resize(number + 1);
    ++functions_[number].calls;
  }
  // A null function stands for sleep.
  void add(const ApiFunction* function, Time time) {
    (function == nullptr ? sleep_ : functions_[static_cast<std::size_t>(function->id)].seconds) += to_seconds(time);
  }
  void add_compute(Time time) { compute_ += to_seconds(time); }

  void add_to(observe::Result& result) const {
    const auto mean = [&](double seconds) { return from_seconds(seconds / result.ranks); };
    result.compute = mean(compute_);
    result.sleep = mean(sleep_);
    for (int number = 0; number < std::ssize(functions_); ++number) {
      const Use& use = functions_[number];
      if (use.calls == 0) continue;
      result.functions.push_back({function_with(FunctionId{number})->name, use.calls, mean(use.seconds)});
      result.mpi += result.functions.back().time;
    }
    std::ranges::stable_sort(result.functions, std::greater{}, &observe::Result::Function::time);
  }

 private:
  struct Use {
    Count calls = 0;
    double seconds = 0;
  };

  std::vector<Use> functions_;  // by id
  double compute_ = 0;
  double sleep_ = 0;
};

}  // namespace mpiemu::sim
