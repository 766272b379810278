#include "network/max_min.hpp"

#include <dlfcn.h>

#include <array>
#include <cmath>

#include "base/error.hpp"
#include "base/installation.hpp"

namespace mpiemu::network {

// The first flow stops at its limit. The next two fill the first link at 3 each, one of them with twice the weight, and
// the last takes what they leave of the second.
void check_solver(MaxMinSolver solver) {
  MaxMinProblem problem{.capacities = {10, 20},
                        .flows = {{1, 1, 0}, {100, 1, 0}, {100, 2, 0}, {100, 1, 0}},
                        .uses = {{0, 1}, {0, 2}, {0, 1}, {1, 1}, {1, 1}}};
  solver(problem);
  for (std::size_t flow = 0; const double rate : std::array{1, 3, 3, 17}) {
    if (!(std::abs(problem.flows[flow++].rate - rate) < 1e-6))
      throw Error("this SimGrid's solver gives mpiemu wrong answers; use SimGrid 3.32 to 4.1, or --network simgrid");
  }
}

void share_max_min(MaxMinProblem& problem) {
  static const MaxMinSolver solver = [] {
    void* const module = dlopen(installed_path("lib/libmpiemu-max-min.so").c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (module == nullptr) throw Error("cannot load SimGrid: {}", dlerror());
    const auto loaded = reinterpret_cast<MaxMinSolver>(dlsym(module, "mpiemu_share_max_min"));
    check_solver(loaded);
    return loaded;
  }();
  solver(problem);
}

}  // namespace mpiemu::network
