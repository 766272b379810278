#include "compute/model.hpp"

#include "base/registry.hpp"

namespace mpiemu::compute {
namespace {

Registry<ComputeModel>& models() {
  static Registry<ComputeModel> registry;
  return registry;
}

}  // namespace

RegisterComputeModel::RegisterComputeModel(ComputeModel model) { models().add(std::move(model)); }

const ComputeModel& find_compute_model(const platform::Setting& name) {
  return models().find(name.text, "compute model", name.origin);
}

}  // namespace mpiemu::compute
