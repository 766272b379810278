// Logs each collective and passes it down, as Open MPI's coll/demo does.

#include <fmt/core.h>

#include "selectors/components/components.hpp"
#include "selectors/rules/sizes.hpp"

namespace mpiemu::selectors {
namespace {

class Demo final : public Module {
 public:
  explicit Demo(bool every_rank) : every_rank_(every_rank) {}

  colls::Steps run(const colls::Call& call) override {
    if (every_rank_ || call.rank == 0) {
      const Decision decision = decision_below(call);
      fmt::print(stderr, "mpiemu: rank {} of {}: {}{} of {} bytes: {} ({})\n", call.rank, call.size,
                 call.nested ? "inner " : "", Function::of(call).name(), total_size(call), decision.algorithm->name,
                 decision.reason);
    }
    return pass_down(call);
  }

 private:
  bool every_rank_;
};

}  // namespace

void add_demo(Setup& setup) {
  const Count verbosity = setup.mca.number("coll_demo_verbose", 0);
  if (verbosity == 0) return;
  // Open MPI's has priority 20, where it misses all that tuned serves.
  const auto offer = [verbosity](const auto&...) { return std::make_unique<Demo>(verbosity > 1); };
  setup.components.push_back({"demo", 100, offer, offer});
}

}  // namespace mpiemu::selectors
