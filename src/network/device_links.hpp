#pragma once

#include "network/links.hpp"
#include "platform/machine.hpp"

namespace mpiemu::network {

// The wiring of a node with GPUs. A transfer takes the way on which a mebibyte would be soonest were it passed on whole
// from link to link. Only sockets and switches pass anything on.
class DeviceLinks {
 public:
  // Throws Error if two parts have no way between them.
  DeviceLinks(const platform::Platform& platform, Links& links);

  void extend_within(Route& route, const platform::Location& from, const platform::Location& to) const {
    extend(route, from.node, vertex_of(from), vertex_of(to));
  }
  // Through the nearest adapter.
  void extend_out_of(Route& route, const platform::Location& from) const;
  void extend_into(Route& route, const platform::Location& to) const;

  bool has(LinkId link) const { return link >= first_; }
  std::string link_name(LinkId link) const;

 private:
  struct Way {
    double cost = std::numeric_limits<double>::infinity();
    int from = 0;
    int to = 0;
    int via = -1;            // the highest vertex on the way; of equally quick ways, the one with the lowest is taken
    std::vector<int> links;  // within a node: two for each of the platform's, and then two for each adapter's port

    bool operator==(const Way&) const = default;
  };

  int vertex_of(const platform::Location& at) const { return at.device < 0 ? at.socket : sockets_ + at.device; }
  int first_adapter() const { return sockets_ + gpus_.count; }
  bool passes_on(int vertex) const { return vertex < sockets_ || vertex >= first_adapter() + gpus_.adapters; }
  int nearest_adapter(const platform::Location& at) const;
  LinkId link_of(int node, int index) const { return first_ + index * *platform_.nodes + node; }
  int port_of(int adapter) const { return 2 * (static_cast<int>(gpus_.links.size()) + adapter); }
  void extend(Route& route, int node, int from, int to) const;
  void find_ways();

  const platform::Platform& platform_;
  const platform::Gpus& gpus_;
  int sockets_;
  LinkId first_;
  std::vector<std::vector<Way>> ways_;
};

}  // namespace mpiemu::network
