#pragma once

#include <optional>

#include "network/simgrid/description.hpp"

namespace mpiemu::network {

// Most XML platforms are one flat <cluster>, which takes far less time to read than SimGrid takes to start. Gives
// nothing for any other text, right or wrong.
std::optional<Description> read_flat_cluster(const std::string& text);

}  // namespace mpiemu::network
