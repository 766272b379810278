#pragma once

#include <unordered_map>

#include "platform/hostfile.hpp"
#include "platform/machine.hpp"

namespace mpiemu::platform {

// The hosts that a job is given, and how a message calls them.
struct HostList {
  std::string source;
  std::vector<HostLine> lines;
  bool is_open_mpis = false;  // each stands once, and a bare name is a whole node
};

// Its list, or else its host file, or else its batch job's nodes, or else none. Throws Error.
HostList hosts_of(const MachineRequest& request, const std::vector<std::string>& node_names = {});

// A platform without names of its own takes "node-7" as its node 7, and any other names in the order they come.
class NodeNumbers {
 public:
  // Takes all that will be asked for. Adds a note if their names tell of places that they do not get. Where
  // they do get them, the job is no longer to be scattered.
  NodeNumbers(const std::vector<HostLine>& hosts, int most, Machine& machine);

  // Throws Error if the platform lacks it.
  int of(const HostLine& host, const std::string& source) const;
  std::optional<int> find(const std::string& name) const;

 private:
  const Platform* platform_;
  int most_;
  bool are_numbered_;
  std::unordered_map<std::string, int> numbers_;
};

}  // namespace mpiemu::platform
