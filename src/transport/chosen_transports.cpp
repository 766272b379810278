#include "transport/chosen_transports.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"

namespace mpiemu::transport {
namespace {

using platform::Distance;
using platform::Path;

// The ways between ranks that a setting leaves open.
struct OpenWays {
  bool shared_memory = true;
  bool fabric = true;  // an adapter that is driven without the kernel
  bool tcp = true;
};

OpenWays ways_of_btls(const std::string& list) {
  const auto allows = [&](std::string_view name) { return list_allows(list, name); };
  // Version 5 calls vader sm. To leave out openib is how users ask for TCP.
  if (list.starts_with('^')) return {allows("vader") && allows("sm"), allows("openib"), allows("tcp")};
  return {allows("vader") || allows("sm") || allows("smcuda"),
          std::ranges::any_of(std::array{"openib", "uct", "ofi", "usnic", "ugni", "portals4"}, allows), allows("tcp")};
}

OpenWays ways_of_ucx(const std::string& list) {
  const auto allows = [&](std::string_view name) { return list_allows(list, name); };
  if (allows("all") && !list.starts_with('^')) return {};
  if (list.starts_with('^')) {
    return {allows("sm") && allows("shm") && allows("mm") && (allows("posix") || allows("sysv")), allows("ib"),
            allows("tcp")};
  }
  const auto is_fabric = [](const std::string& name) {
    return std::ranges::any_of(std::array{"ib", "rc", "ud", "dc", "ugni", "srd"},
                               [&](const char* kind) { return name.substr(0, name.find_first_of("_:")) == kind; });
  };
  return {std::ranges::any_of(std::array{"sm", "shm", "mm", "posix", "sysv", "xpmem"}, allows),
          std::ranges::any_of(split(list, ','), is_fabric), allows("tcp")};
}

class TransportChoice {
 public:
  TransportChoice(platform::Machine& machine, const Environment& environment)
      : machine_(machine), platform_(machine.platform), environment_(environment) {}

  void choose() {
    const std::string model = block_of(path(Distance::same_socket)).model.text;
    if (model != "ob1" && model != "ucx") return;
    const bool is_open_mpi = platform_.selector.starts_with("openmpi");
    const std::string pml = is_open_mpi ? value_of("OMPI_MCA_pml") : "";
    const std::string other = model == "ob1" ? "ucx" : "ob1";
    const bool changes = !list_allows(pml, model) && list_allows(pml, other);
    if (changes || list_allows(pml, model)) use("OMPI_MCA_pml");
    if (changes) change_library(other);

    if ((changes ? other : model) == "ucx") return restrict_to("UCX_TLS", ways_of_ucx(value_of("UCX_TLS")), false);
    restrict_to("OMPI_MCA_btl", ways_of_btls(value_of("OMPI_MCA_btl")), true);
  }

 private:
  std::string value_of(std::string_view variable) const {
    const auto found = environment_.find(variable);
    return found == environment_.end() ? "" : found->second;
  }
  void use(const std::string& variable) {
    if (environment_.contains(variable)) machine_.variables_used.insert(variable);
  }
  Path& path(Distance distance) { return platform_.paths[static_cast<std::size_t>(distance)]; }
  const platform::Protocol& block_of(const Path& of) const { return platform_.protocols.at(of.protocol); }
  bool shares_nodes() const { return std::ranges::max(machine_.ranks_on_node) > 1; }
  bool spans_nodes() const { return std::ranges::count_if(machine_.ranks_on_node, std::identity{}) > 1; }

  std::vector<Path*> paths_in_a_node() {
    std::vector<Path*> paths = {&path(Distance::same_socket), &path(Distance::same_node)};
    for (platform::NearPath& near : platform_.near_paths) paths.push_back(&near.path);
    return paths;
  }

  // With the model's own defaults.
  std::string add_protocol(const std::string& model, const std::string& btl = "") {
    const std::string name = btl.empty() ? model : model + ' ' + btl;
    platform::Protocol block{{model, name}};
    if (!btl.empty()) block.settings["btl"] = {btl, name};
    platform_.protocols.try_emplace(name, block);
    return name;
  }

  void say_of_nodes(const std::string& text) {
    if (shares_nodes()) machine_.notes.push_back(text);
    platform_.calibrated.erase(platform::Input::node);
  }
  void say_of_network(const std::string& text) {
    if (spans_nodes()) machine_.notes.push_back(text);
    platform_.calibrated.erase(platform::Input::network);
  }

  void change_library(const std::string& model) {
    const bool is_ob1 = model == "ob1";
    path(Distance::self).protocol = add_protocol(model, is_ob1 ? "self" : "");
    for (Path* each : paths_in_a_node()) each->protocol = add_protocol(model, is_ob1 ? "vader" : "");
    say_of_nodes(fmt::format("inside a node the pml {} has its default limits, and costs that are not its own", model));
    if (is_ob1 && !ways_of_btls(value_of("OMPI_MCA_btl")).fabric) return;
    say_of_network(fmt::format("between nodes the platform's own protocol stands in for the pml {}{}", model,
                               is_ob1 ? "; only the btl tcp is modelled there" : ""));
  }

  bool is_tcp(const Path& of) const {
    const auto btl = block_of(of).settings.find("btl");
    return btl != block_of(of).settings.end() && btl->second.text == "tcp";
  }

  Path over_tcp(bool is_ob1) {
    Path tcp = path(Distance::other_node);
    if (is_tcp(tcp)) return tcp;
    if (is_ob1) tcp.protocol = add_protocol("ob1", "tcp");
    tcp.send_overhead = tcp.receive_overhead = {{{0, platform_.tcp_overhead}}};
    tcp.control_overhead = platform_.tcp_overhead;
    tcp.rendezvous_cost = {};
    return tcp;
  }

  void restrict_to(const std::string& variable, OpenWays open, bool is_ob1) {
    use(variable);
    const bool has_fabric = !is_tcp(path(Distance::other_node));
    const bool keeps_network = has_fabric ? open.fabric : open.tcp;
    if (!open.tcp && !open.fabric && (spans_nodes() || (shares_nodes() && !open.shared_memory))) {
      throw Error("{}={} leaves no transport between ranks {}", variable, value_of(variable),
                  spans_nodes() ? "on different nodes" : "of one node");
    }
    if (!keeps_network && open.tcp) {
      path(Distance::other_node) = over_tcp(is_ob1);
      say_of_network(variable + " puts TCP between nodes, whose cost is a guess: mpi.tcp_overhead");
    } else if (!keeps_network) {
      say_of_network(variable + " has no effect between nodes, where the platform has only TCP");
    }
    if (open.shared_memory) return;
    const Path& outer = path(Distance::other_node);
    for (Path* each : paths_in_a_node()) {
      const Rate of_the_adapter = platform_.network.bandwidth;
      const bool uses_adapter = has_fabric && open.fabric;
      const Path inner = std::exchange(*each, outer);
      if (!uses_adapter) each->latency = inner.latency;
      each->bandwidth = uses_adapter ? of_the_adapter : inner.bandwidth;
    }
    say_of_nodes(variable + " leaves out shared memory, so the costs between nodes stand in for those inside one");
  }

  platform::Machine& machine_;
  platform::Platform& platform_;
  const Environment& environment_;
};

}  // namespace

void choose_transports(platform::Machine& machine, const Environment& environment) {
  TransportChoice(machine, environment).choose();
}

}  // namespace mpiemu::transport
