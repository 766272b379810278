// SimGrid's max-min solver, used as SimGrid's own network models use it, but without its engine, clock or actors.

#include "network/max_min.hpp"

#include <simgrid/kernel/resource/Model.hpp>
#include <string_view>

// The library exports this class but does not install its header. These calls are the same from SimGrid 3.32 to 4.1,
// which the build checks for. None is virtual and we only hold pointers, so a change of parameters would fail at link
// time, and one of meaning fails the check at load.
namespace simgrid::kernel::lmm {
class System {
 public:
  static System* build(std::string_view solver_name, bool selective_update);
  Constraint* constraint_new(resource::Resource* owner, double bound);
  void update_constraint_bound(Constraint* constraint, double bound);
  Variable* variable_new(resource::Action* owner, double penalty, double bound, std::size_t constraints);
  void expand(Constraint* constraint, Variable* variable, double weight, bool force_creation);
  void variable_free(Variable* variable);
  void solve();
};
}  // namespace simgrid::kernel::lmm

namespace mpiemu::network {
namespace {

namespace lmm = simgrid::kernel::lmm;
namespace resource = simgrid::kernel::resource;

// An action is the public way to read a variable's value.
class Gauge final : public resource::Action {
 public:
  explicit Gauge(resource::Model& model) : Action(&model, 0, false) {}

  double read(lmm::Variable* variable) {
    set_variable(variable);
    const double rate = get_rate();
    set_variable(nullptr);
    return rate;
  }

 private:
  void update_remains_lazy(double) override {}
};

class Solver {
 public:
  Solver() { model_.set_maxmin_system(system_); }

  void share(MaxMinProblem& problem) {
    while (constraints_.size() < problem.capacities.size()) {
      constraints_.push_back(system_->constraint_new(nullptr, 1));
    }
    for (std::size_t link = 0; link < problem.capacities.size(); ++link) {
      system_->update_constraint_bound(constraints_[link], problem.capacities[link]);
    }

    variables_.clear();
    auto use = problem.uses.begin();
    for (const MaxMinProblem::Flow& flow : problem.flows) {
      lmm::Variable* const variable = system_->variable_new(&gauge_, 1, flow.limit, flow.uses);
      for (const auto end = use + flow.uses; use != end; ++use) {
        system_->expand(constraints_[use->link], variable, use->weight, false);
      }
      variables_.push_back(variable);
    }

    system_->solve();
    for (std::size_t flow = 0; flow < variables_.size(); ++flow) {
      problem.flows[flow].rate = gauge_.read(variables_[flow]);
      system_->variable_free(variables_[flow]);
    }
  }

 private:
  // Selective update would search for coupled flows recursively, as deep as a large machine has links.
  lmm::System* system_ = lmm::System::build("maxmin", false);
  resource::Model model_{"mpiemu"};  // owns the system
  Gauge gauge_{model_};
  std::vector<lmm::Constraint*> constraints_;
  std::vector<lmm::Variable*> variables_;
};

}  // namespace

void mpiemu_share_max_min(MaxMinProblem& problem) {
  static Solver solver;
  solver.share(problem);
}

}  // namespace mpiemu::network
