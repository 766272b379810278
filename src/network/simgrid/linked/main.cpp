// mpiemu-simgrid ROLE PLATFORM [KEY:VALUE...]

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <xbt/config.hpp>

#include "network/simgrid/linked/roles.hpp"

void mpiemu::network::quit(const std::string& complaint) {
  std::fputs(complaint.c_str(), stderr);
  std::_Exit(complaint.empty() ? EXIT_SUCCESS : EXIT_FAILURE);
}

int main(int argc, char** argv) {
  using namespace mpiemu::network;
  if (argc < 3) quit("mpiemu starts this program by itself\n");
  xbt_log_no_loc = 1;  // no backtraces
  try {
    simgrid::s4u::Engine& engine = *new simgrid::s4u::Engine("mpiemu-simgrid");
    xbt_log_control_set("root.threshold:error root.fmt:%m%n");
    // The simulator hears that too, and decides.
    std::signal(SIGINT, SIG_IGN);
    for (int at = 3; at < argc; ++at) {
      const std::string setting = argv[at];
      const std::size_t colon = setting.find(':');
      simgrid::config::set_as_string(setting.substr(0, colon).c_str(), setting.substr(colon + 1));
    }
    Channel channel(helper_socket);
    const std::string_view role = argv[1];
    role == "engine" ? obey_orders(engine, argv[2], channel) : tell_routes(engine, argv[2], role == "routes", channel);
  } catch (const Channel::Closed&) {
    quit();
  } catch (const std::exception& error) {
    quit(error.what());
  }
  quit();
}
