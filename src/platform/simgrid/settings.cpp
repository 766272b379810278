#include "platform/simgrid/settings.hpp"

#include <algorithm>
#include <charconv>
#include <map>

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "base/text.hpp"
#include "platform/platform.hpp"

namespace mpiemu::platform {
namespace {

using Names = std::map<std::string_view, std::string_view>;

const Names selector_names = {{"ompi", "openmpi-4.1"}, {"mpich", "mpich"}};

// SMPI's names for the algorithms that are also here, by collective.
const std::map<std::string_view, Names> algorithm_names = {
    {"allgather",
     {{"bruck", "bruck"},
      {"rdb", "recursive_doubling"},
      {"ring", "ring"},
      {"NTSLR", "ring"},
      {"GB", "linear"},
      {"ompi_neighborexchange", "neighbor"},
      {"spreading_simple", "direct"},
      {"smp_simple", "two_level"}}},
    {"allgatherv",
     {{"GB", "default"},
      {"ring", "ring"},
      {"mpich_ring", "ring"},
      {"ompi_bruck", "bruck"},
      {"ompi_neighborexchange", "neighbor"},
      {"mpich_rdb", "recursive_doubling"}}},
    {"allreduce",
     {{"rdb", "recursive_doubling"},
      {"lr", "ring"},
      {"rab", "rabenseifner"},
      {"rab_rdb", "rabenseifner"},
      {"redbcast", "nonoverlapping"},
      {"ompi_ring_segmented", "segmented_ring"},
      {"mvapich2_rs", "reduce_scatter_allgather"},
      {"smp_rdb", "two_level"},
      {"mvapich2_two_level", "two_level"}}},
    {"alltoall",
     {{"pair", "pairwise"},
      {"ring", "pairwise"},
      {"bruck", "modified_bruck"},
      {"basic_linear", "linear"},
      {"mvapich2_scatter_dest", "scattered"}}},
    {"alltoallv", {{"pair", "pairwise"}, {"ring", "pairwise"}, {"ompi_basic_linear", "basic_linear"}}},
    {"barrier",
     {{"ompi_basic_linear", "linear"},
      {"ompi_two_procs", "two_proc"},
      {"ompi_tree", "tree"},
      {"ompi_bruck", "bruck"},
      {"ompi_recursivedoubling", "recursive_doubling"},
      {"ompi_doublering", "double_ring"},
      {"mvapich2_pair", "recursive_doubling"},
      {"mpich_smp", "mpich_two_level"}}},
    {"bcast",
     {{"binomial_tree", "mpich_binomial"},
      {"flattree", "basic_linear"},
      {"NTSB", "binary_tree,segsize=8192"},
      {"NTSL", "pipeline,segsize=8192"},
      {"ompi_pipeline", "pipeline,segsize=131072"},
      {"ompi_split_bintree", "split_binary_tree,segsize=1024"},
      {"scatter_LR_allgather", "scatter_ring_allgather"},
      {"scatter_rdb_allgather", "scatter_recursive_doubling_allgather"},
      {"SMP_binomial", "two_level"},
      {"mvapich2_knomial_intra_node", "knomial"}}},
    {"gather",
     {{"ompi_basic_linear", "basic_linear"},
      {"ompi_binomial", "binomial"},
      {"ompi_linear_sync", "linear_sync"},
      {"mvapich2_two_level", "two_level"}}},
    {"reduce",
     {{"binomial", "mpich_binomial"},
      {"flat_tree", "linear"},
      {"ompi_basic_linear", "linear"},
      {"ompi_chain", "chain"},
      {"ompi_pipeline", "pipeline"},
      {"ompi_binary", "binary"},
      {"ompi_binomial", "binomial"},
      {"ompi_in_order_binary", "in-order_binary"},
      {"rab", "rabenseifner"},
      {"scatter_gather", "reduce_scatter_gather"},
      {"mvapich2_two_level", "two_level"}}},
    {"reduce_scatter",
     {{"ompi_basic_recursivehalving", "recursive_halving"},
      {"ompi_ring", "ring"},
      {"ompi_butterfly", "butterfly"},
      {"mpich_pair", "pairwise"},
      {"mpich_rdb", "recursive_doubling"}}},
    {"scatter",
     {{"ompi_basic_linear", "basic_linear"}, {"ompi_linear_nb", "linear_nb"}, {"ompi_binomial", "binomial"}}}};

// A number and what follows it.
std::pair<double, std::string_view> split_number(const std::string& text) {
  double number = -1;
  const char* const end = text.data() + text.size();
  const char* const stop = std::from_chars(text.data(), end, number).ptr;
  if (!(number >= 0)) throw Error("expected a number that is not negative, not '{}'", text);
  return {number, {stop, end}};
}

double parse_plain_number(const std::string& text) {
  const auto [number, unit] = split_number(text);
  if (!unit.empty()) throw Error("expected a number, not '{}'", text);
  return number;
}

Bytes parse_size(const std::string& text) { return static_cast<Bytes>(std::min(parse_plain_number(text), 1e18)); }

// "SIZE:SECONDS:SECONDS_PER_BYTE;..." as the pieces of a platform's cost. SMPI's pieces come in any order, and begin
// above their size.
std::string parse_overheads(const std::string& text) {
  std::map<Bytes, std::string> by_size;
  for (const std::string& piece : split(text, ';')) {
    if (piece.empty()) continue;
    const std::vector<std::string> fields = split(piece, ':');
    if (fields.size() != 3) throw Error("expected SIZE:SECONDS:SECONDS_PER_BYTE, not '{}'", piece);
    const double per_byte = parse_plain_number(fields[2]);
    by_size[parse_size(fields[0])] = fmt::format(R"("time": "{}s", "rate": "{}")", parse_plain_number(fields[1]),
                                                 per_byte > 0 ? fmt::format("{}B/s", 1 / per_byte) : "unlimited");
  }
  std::string pieces;
  for (const auto& [size, cost] : by_size)
    pieces += fmt::format(R"({}{{"from": {}, {}}})", pieces.empty() ? "" : ",", pieces.empty() ? 0 : size + 1, cost);
  return '[' + pieces + ']';
}

// "1", or "SIZE:1;..."
bool are_all_one(const std::string& factors) {
  const std::vector<std::string> pieces = split(factors, ';');
  const auto others = std::ranges::count_if(pieces, [](const std::string& piece) {
    return !piece.empty() && parse_plain_number(piece.substr(piece.find(':') + 1)) != 1;
  });
  return others == 0;
}

Counterpart with(std::string assignment) { return {{std::move(assignment)}}; }

Counterpart on_every_path(std::string_view key, const std::string& overheads) {
  Counterpart all;
  for (const std::string_view path : distance_names)
    all.overrides.push_back(fmt::format("paths.{}.{}={}", path, key, parse_overheads(overheads)));
  return all;
}

// SMPI's thresholds are the first size beyond.
Counterpart in_both_protocols(std::string_view key, const std::string& threshold, Bytes offset) {
  Counterpart both;
  for (const char* protocol : {"in_node", "between_nodes"}) {
    both.overrides.push_back(
        fmt::format("protocols.{}.{}={}", protocol, key, std::max<Bytes>(parse_size(threshold) + offset, 0)));
  }
  return both;
}

Counterpart in_smpi_protocol(Counterpart counterpart) {
  counterpart.needs_smpi_protocol = true;
  return counterpart;
}

std::optional<Counterpart> of_collectives(std::string_view key, const std::string& value) {
  const auto names = algorithm_names.find(key);
  if (key != "coll-selector" && names == algorithm_names.end()) return std::nullopt;
  if (value == "default") return Counterpart{};
  if (selector_names.contains(value)) {
    return with(key == "coll-selector" ? fmt::format("mpi.selector={}", selector_names.at(value))
                                       : fmt::format("mpi.algorithms.{}=as:{}", key, selector_names.at(value)));
  }
  if (key == "coll-selector" || !names->second.contains(value)) return std::nullopt;
  return with(fmt::format("mpi.algorithms.{}={}", key, names->second.at(value)));
}

std::optional<Counterpart> of_smpi(std::string_view key, const std::string& value) {
  if (key == "os") return on_every_path("send_overhead", value);
  if (key == "or") return on_every_path("receive_overhead", value);
  if (key == "ois") return in_smpi_protocol(on_every_path("isend_overhead", value));
  if (key == "send-is-detached-thresh") return in_both_protocols("eager_limit", value, -1);
  if (key == "async-small-thresh") return in_smpi_protocol(in_both_protocols("early_below", value, 0));
  if (key == "iprobe" || key == "test") {
    // A poll that took no time would never end its loop.
    return parse_plain_number(value) >= 1e-12 ? std::optional(with("mpi.poll_overhead=" + value + 's')) : std::nullopt;
  }
  if (key == "host-speed" || key == "running-power")
    return value == "auto" ? Counterpart{} : with(fmt::format("compute_flops={}", parse_flops(value)));
  if (key == "simulate-computation") return with(fmt::format("counts_compute={}", parse_switch(value)));
  if (key == "wtime" && parse_plain_number(value) == 0) return Counterpart{};
  if (key == "IB-penalty-factors") return Counterpart{.is_for_engine = true};
  if (key == "bw-factor" || key == "lat-factor")
    return Counterpart{.is_for_engine = true, .needs_engine = !are_all_one(value)};
  return of_collectives(key, value);
}

std::optional<Counterpart> of_network(std::string_view key, const std::string& value) {
  // No link is as fast, nor any route as long, as to fill a window of this size.
  constexpr double boundless_window = 1e15;
  if (key == "loopback-bw")
    return with(fmt::format("network.link.__loopback__.bandwidth={}B/s", parse_plain_number(value)));
  if (key == "loopback-lat")
    return with(fmt::format("network.link.__loopback__.latency={}s", parse_plain_number(value)));
  Counterpart counterpart{.is_for_engine = true, .needs_engine = true};
  if (key == "bandwidth-factor" || key == "latency-factor") {
    counterpart.needs_engine = !are_all_one(value);
  } else if (key == "crosstraffic") {
    counterpart.needs_engine = parse_switch(value);
  } else if (key == "TCP-gamma") {
    counterpart.needs_engine = parse_plain_number(value) > 0 && parse_plain_number(value) < boundless_window;
  } else if (key != "model" && key != "weight-S" && key != "solver") {
    return std::nullopt;
  }
  return counterpart;
}

}  // namespace

double parse_flops(const std::string& text) {
  const std::map<std::string_view, double> units = {{"", 1},
                                                    {"f", 1},
                                                    {"flops", 1},
                                                    {"kf", 1e3},
                                                    {"kiloflops", 1e3},
                                                    {"Mf", 1e6},
                                                    {"megaflops", 1e6},
                                                    {"Gf", 1e9},
                                                    {"gigaflops", 1e9},
                                                    {"Tf", 1e12},
                                                    {"teraflops", 1e12}};
  const auto [number, unit] = split_number(text);
  if (number == 0 || !units.contains(unit)) throw Error("expected a speed such as 2.5Gf, not '{}'", text);
  return number * units.at(unit);
}

bool parse_switch(const std::string& text) {
  if (text == "on" || text == "off") return text == "on";
  if (const std::optional<bool> flag = parse_library_flag(text)) return *flag;
  throw Error("expected yes or no, not '{}'", text);
}

std::optional<Counterpart> counterpart_of(const std::string& key, const std::string& value) {
  const std::string_view name = std::string_view(key).substr(key.find('/') + 1);
  if (key.starts_with("smpi/")) return of_smpi(name, value);
  if (key.starts_with("network/")) return of_network(name, value);
  if (key.starts_with("ns3/")) return Counterpart{.is_for_engine = true};
  // Energy is counted wherever a platform has figures for it.
  if (key == "path" || (key == "plugin" && (value == "host_energy" || value == "link_energy"))) return Counterpart{};
  return std::nullopt;
}

}  // namespace mpiemu::platform
