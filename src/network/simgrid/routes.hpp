#pragma once

#include <memory>

#include "network/simgrid/description.hpp"
#include "network/simgrid/helper.hpp"
#include "network/simgrid/route_cache.hpp"

namespace mpiemu::network {

// A platform's hosts, links and routes as SimGrid understands them.
class SimGridRoutes {
 public:
  using NamedLink = Description::NamedLink;

  // Reads a file, unless it is the same as the last. Throws Error.
  static std::shared_ptr<SimGridRoutes> open(const platform::SimGridFile& file);

  explicit SimGridRoutes(SimGridInput input);

  const std::vector<platform::SimGridHost>& hosts() const { return all_.hosts; }
  const std::vector<NamedLink>& links() const { return all_.links; }

  // Appends the way between two hosts, as indices of links(). Throws Error if there is none.
  void extend(Route& route, int from, int to);
  // Ends the helper until the next question, since a command waits for all its processes before it exits.
  void rest() { reader_.reset(); }

 private:
  void start_reader();
  void check_description() const;
  void ask_for_routes(int from, int to);

  SimGridInput input_;
  std::unique_ptr<Helper> reader_;
  Description all_;
  // A star's spokes in one piece, since every message reads two: each host's links up and then its links down.
  std::vector<LinkId> star_links_;
  std::vector<int> star_starts_{0};
  RouteCache routes_;  // of a star, only the loopbacks
  int routes_per_question_ = 16;
};

}  // namespace mpiemu::network
