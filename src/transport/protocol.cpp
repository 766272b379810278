#include "transport/protocol.hpp"

#include "base/registry.hpp"

namespace mpiemu::transport {
namespace {

Registry<ProtocolModel>& models() {
  static Registry<ProtocolModel> registry;
  return registry;
}

}  // namespace

RegisterProtocol::RegisterProtocol(ProtocolModel model) { models().add(std::move(model)); }

const ProtocolModel& find_protocol_model(const platform::Setting& name) {
  return models().find(name.text, "protocol model", name.origin);
}

bool is_protocol_variable(std::string_view name) {
  return std::ranges::any_of(models().all(), [&](const auto& model) {
    return std::ranges::any_of(model.second.variables, [&](std::string_view start) { return name.starts_with(start); });
  });
}

}  // namespace mpiemu::transport
