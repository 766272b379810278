#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "transport/message.hpp"
#include "transport/settings.hpp"

namespace mpiemu::transport {

// How a message travels, and why.
struct Choice {
  const char* name = "";  // such as "eager"
  const char* rule = "";  // such as "size < eager_limit"
  Bytes limit = -1;       // the value of the limit that the rule names, if any
};

// How one MPI library moves messages. One instance serves all ranks, on every path that names it.
class Protocol {
 public:
  virtual ~Protocol() = default;

  // Starts the message's journey, inside the sender's call.
  virtual Choice carry(Message& message) = 0;

  // Whether a thread of the library handles packets while the program computes.
  virtual bool has_progress_thread() const { return false; }
};

struct ProtocolModel {
  std::string_view name;
  std::vector<Parameter> parameters;
  std::unique_ptr<Protocol> (*make)(Settings& settings);
};

// A static object of this type makes a model available to platforms.
struct RegisterProtocol {
  explicit RegisterProtocol(ProtocolModel model);
};

template <typename Model>
std::unique_ptr<Protocol> make_protocol(Settings& settings) {
  return std::make_unique<Model>(settings);
}

// Throws Error, naming where the setting was made, if there is no such model.
const ProtocolModel& find_protocol_model(const platform::Setting& name);

}  // namespace mpiemu::transport
