#include "transport/protocol.hpp"

#include <map>

#include "base/error.hpp"
#include "base/suggestion.hpp"

namespace mpiemu::transport {
namespace {

std::map<std::string_view, ProtocolModel>& models() {
  static std::map<std::string_view, ProtocolModel> registry;
  return registry;
}

}  // namespace

RegisterProtocol::RegisterProtocol(ProtocolModel model) {
  const std::string_view name = model.name;
  models().insert_or_assign(name, std::move(model));
}

const ProtocolModel& find_protocol_model(const platform::Setting& name) {
  if (const auto found = models().find(name.text); found != models().end()) return found->second;
  std::vector<std::string> known;
  for (const auto& entry : models()) known.emplace_back(entry.first);
  throw Error("{}: unknown protocol model '{}' (a model of your own needs --plugin); {}", name.origin, name.text,
              suggest(name.text, known));
}

}  // namespace mpiemu::transport
