#pragma once

#include "platform/document.hpp"
#include "platform/platform.hpp"

namespace mpiemu::platform {

// All but the topology's shape, which depends on the job.
Platform read_platform(const Field& root);

}  // namespace mpiemu::platform
