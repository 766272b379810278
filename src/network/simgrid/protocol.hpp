#pragma once

#include <cstdint>

#include "base/units.hpp"

// What goes over the channel to the program mpiemu-simgrid. Its arguments are a role, a platform and SimGrid's
// settings.
namespace mpiemu::network {

// In the role "routes", it sends:
//   hosts  their number, then for each its name, cores and flops
//   links  their number, then for each its name, Rate, latency and whether it is shared
//   star   whether it is one; if so, for each host the three lists of its Description::Spoke
// Unless it is a star, it then answers each question with the links and the distance of each route asked for. The role
// "each-route" never takes the platform for a star. A host's route to itself is given only where it alone is asked for.
struct RouteQuestion {
  int from;
  int first_to;
  int count;
};

// In the role "engine", it takes an EngineSetup and then orders, each followed by what is listed here.
struct EngineSetup {
  struct Watts {
    double idle = -1;  // below 0 to leave them as the platform has them
    double busy = 0;
  };
  bool pays_latency = false;  // as SimGrid's models do, before a transfer's bytes; if not, Ended tells it
  bool links_vary = false;
  bool counts_energy = false;
  Watts host;
  Watts link;
};

// Hosts and links are numbered as they are named, and the first host must be one of the job's.
enum class Order : std::uint8_t {
  name_host,  // its name, and whether it has ranks
  name_link,  // its name, and whether it is a cable
  set_link,   // its number, Rate and latency
  add_route,  // from a host, to a host, and the links
  skip_to,    // a time, while nothing is under way
  transfer,   // TransferOrder
  execute,    // an id, a host and flops
  occupy,     // a host, and how many more cores
  ask,        // a host, HostQuestion and a state; answered with a double, as Cores::ask gives it
  advance,    // a time; answered with that at which something ends, if earlier, and with a vector of Ended
  finish,     // answered with Energy
};

struct TransferOrder {
  int id;  // small, and free again once it has ended
  int from;
  int to;
  Bytes bytes;
  Rate limit;
};

struct Ended {
  int id;
  Time latency;  // that is still to pass
};

}  // namespace mpiemu::network
