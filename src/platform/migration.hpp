#pragma once

#include "platform/json_text.hpp"

namespace mpiemu::platform {

// Restates what an earlier release wrote in today's keys. `text` is the file that gave the values.
void migrate(Json& values, std::string_view text);

}  // namespace mpiemu::platform
