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

// A parameter that decides where messages turn to rendezvous. Calibration sets it to the first size that does, plus
// `offset`.
struct Limit {
  enum class Sends : std::uint8_t { all, blocking, non_blocking };

  std::string_view key;
  Sends sends = Sends::all;
  Bytes offset = 0;
  bool needs_measuring = false;  // a step in a ping-pong's curve may have another cause in this model
};

struct ProtocolModel {
  std::string_view name;
  std::vector<Parameter> parameters;
  std::unique_ptr<Protocol> (*make)(Settings& settings);
  // How the names of the library's environment variables begin. A sweep depends on them, and a run names those that
  // had no effect.
  std::vector<std::string_view> variables;
  std::vector<Limit> limits;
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

// Whether some model declares this environment variable.
bool is_protocol_variable(std::string_view name);

}  // namespace mpiemu::transport
