#pragma once

#include <simgrid/s4u/Engine.hpp>

#include "network/simgrid/channel.hpp"

// See protocol.hpp. Each loads the platform, and may throw.
namespace mpiemu::network {

void tell_routes(simgrid::s4u::Engine& engine, const std::string& platform, bool may_be_star, Channel& channel);
void obey_orders(simgrid::s4u::Engine& engine, const std::string& platform, Channel& channel);

// Skips SimGrid's clean-up, which takes as long as its start. Without a complaint, all is well.
[[noreturn]] void quit(const std::string& complaint = "");

}  // namespace mpiemu::network
