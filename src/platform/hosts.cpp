#include "platform/hosts.hpp"

#include <charconv>

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "base/suggestion.hpp"

namespace mpiemu::platform {
namespace {

// The 7 of "node-7".
std::optional<int> number_in(std::string_view name) {
  constexpr std::string_view prefix = "node-";
  if (!name.starts_with(prefix)) return std::nullopt;
  unsigned number = 0;
  const auto [end, error] = std::from_chars(name.begin() + prefix.size(), name.end(), number);
  if (error != std::errc{} || end != name.end() || number >= most_nodes) return std::nullopt;
  return static_cast<int>(number);
}

// Whether the numbers that end the names tell of places that are not side by side.
bool has_gaps(const std::vector<HostLine>& hosts) {
  std::set<std::string> seen;
  std::optional<std::pair<std::string, Count>> next;
  for (const HostLine& host : hosts) {
    if (!seen.insert(host.name).second) continue;
    const bool is_address = host.name.find_first_not_of("0123456789.") == std::string::npos;
    const std::string name = is_address ? host.name : host.name.substr(0, host.name.find('.'));
    const std::size_t digits = name.find_last_not_of("0123456789") + 1;
    const std::optional<Count> number = parse_number(name.substr(digits, 18));
    if (!number) continue;
    if (next && next != std::pair(name.substr(0, digits), *number)) return true;
    next = {name.substr(0, digits), *number + 1};
  }
  return false;
}

HostList allocated_hosts(const MachineRequest& request) {
  if (request.allocation.empty()) return {};
  const std::string source = "the batch job";
  return {source, merged_as_in_open_mpi(parse_hosts(request.allocation, source)), true};
}

}  // namespace

HostList hosts_of(const MachineRequest& request, const std::vector<std::string>& node_names) {
  if (!request.hosts.empty()) return {"the list of hosts", parse_hosts(request.hosts, "the list of hosts", node_names)};
  if (request.hostfile.empty()) return allocated_hosts(request);
  HostList list{request.hostfile, read_hostfile(request.hostfile, node_names)};
  list.is_open_mpis = request.reads_hosts_as_open_mpi && std::ranges::none_of(list.lines, &HostLine::has_colon);
  if (!list.is_open_mpis) return list;
  list.lines = merged_as_in_open_mpi(list.lines);
  // In a batch job, Open MPI's file only chooses among the job's slots.
  std::unordered_map<std::string, std::optional<int>> slots;
  for (const HostLine& host : allocated_hosts(request).lines) slots[host.name] = host.slots;
  for (HostLine& host : list.lines) {
    if (!host.slots) host.slots = slots[host.name];
  }
  return list;
}

NodeNumbers::NodeNumbers(const std::vector<HostLine>& hosts, int most, Machine& machine)
    : platform_(&machine.platform),
      most_(most),
      are_numbered_(platform_->node_names.empty() &&
                    std::ranges::all_of(hosts, [](const HostLine& host) { return !!number_in(host.name); })) {
  for (const std::string& name : platform_->node_names) numbers_.emplace(name, numbers_.size());
  if (are_numbered_ || !numbers_.empty()) {
    machine.is_scattered &= hosts.empty();
    return;
  }
  for (const HostLine& host : hosts) numbers_.emplace(host.name, numbers_.size());
  if (has_gaps(hosts) && !machine.is_scattered) {
    machine.notes.emplace_back(
        "the hosts are taken as neighbours, in their order; to place them in the network, name them node-0, node-900 "
        "and so on");
  }
}

std::optional<int> NodeNumbers::find(const std::string& name) const {
  if (are_numbered_) return number_in(name);
  auto found = numbers_.find(name);
  // A host file may give the domain, which a site's list of its nodes leaves out.
  if (found == numbers_.end() && !platform_->node_names.empty()) found = numbers_.find(name.substr(0, name.find('.')));
  return found == numbers_.end() ? std::nullopt : std::optional(found->second);
}

int NodeNumbers::of(const HostLine& host, const std::string& source) const {
  const std::optional<int> number = find(host.name);
  if (!number) {
    throw Error("{}:{}: the platform has no host '{}'; {}", source, host.line, host.name,
                suggest(host.name, platform_->node_names));
  }
  if (*number >= most_) {
    throw Error("{} needs {} nodes, but {} has {}", source, std::max<Count>(*number + 1, std::ssize(numbers_)),
                platform_->name, most_);
  }
  return *number;
}

}  // namespace mpiemu::platform
