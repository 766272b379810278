#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "base/units.hpp"
#include "platform/gpus.hpp"

namespace mpiemu::platform {

// A time that depends on a message's size, piecewise linearly. Zero if it has no pieces.
struct Cost {
  // From `from` bytes up to the next piece, a message of n bytes costs time + n / rate.
  struct Piece {
    Bytes from = 0;
    Time time{};
    Rate rate;
  };
  std::vector<Piece> pieces;  // ascending, the first from 0

  Time operator()(Bytes bytes) const {
    if (pieces.empty()) return Time{};
    auto piece = pieces.rbegin();
    while (piece->from > bytes) ++piece;
    return piece->rate.limited() ? piece->time + bytes / piece->rate : piece->time;
  }
};

struct Node {
  int sockets = 1;
  int cores_per_socket = 1;
  int threads_per_core = 1;       // ranks that one core can hold
  int ranks_per_node = 1;         // unless the job says otherwise
  double core_speed = 1;          // relative to the host's: measured compute time is divided by it
  Rate memory_bandwidth;          // of one socket, for reads and again for writes
  Rate inter_socket_bandwidth;    // in each direction
  Rate source_bandwidth;          // shared by all that read from one rank at once
  Rate copy_rate;                 // one core copying within its own memory
  Rate pack_rate;                 // one core gathering or scattering non-contiguous data
  Rate reduce_rate;               // one core combining two vectors, in bytes of one of them
  int numa_domains = 1;           // of one socket; they divide its cores, its L3 and its memory_bandwidth
  int cores_per_l3 = 1;           // that share one slice of L3; a domain has a whole number of slices
  std::optional<Bytes> l2_cache;  // of one core
  std::optional<Bytes> l3_cache;  // of one socket
  Rate core_memory_bandwidth;     // the most that one core draws
  double core_rate = 0;           // passes of the core kernel in a second; if not 0, it stands in for the host's speed
  Time page_fault{};              // giving a process a fresh page of 4 KiB
  Rate message_bandwidth;         // what the copies of a socket's messages reach, in reads and again in writes
  // What a socket's caches hand on of data that was just written. With it, a copy loads memory only if it misses them.
  std::optional<Rate> coherence_bandwidth;
  double source_contention = 0;  // the more that a copy loads source_bandwidth, if the other readers are far

  int cores() const { return sockets * cores_per_socket; }
  int domains() const { return sockets * numa_domains; }
  int cores_per_domain() const { return cores_per_socket / numa_domains; }
  // Cores, domains and slices are numbered within the node.
  int domain_of(int core) const { return core / cores_per_domain(); }
  int l3_of(int core) const { return core / cores_per_l3; }
  // Caches that are not given are those typical of servers.
  Bytes l2_size() const { return l2_cache.value_or(1 << 20); }
  Bytes l3_slice_size() const {
    return l3_cache.value_or(Bytes{cores_per_socket} * (2 << 20)) * cores_per_l3 / cores_per_socket;
  }
};

// Every adapter has one link up to and one down from a switch that never blocks.
struct Crossbar {};

// Levels of switches from the leaves up. An adapter has one link to its leaf.
struct FatTree {
  struct Level {
    int down = 1;  // children of each switch
    int up = 0;    // parents of each switch; none at the top
  };
  std::vector<Level> levels;
};

// Nodes are numbered with the last dimension varying fastest.
struct Torus {
  std::vector<int> dimensions;
  std::vector<bool> wraps;  // for each dimension; one that does not wrap is a mesh
};

// The routers of a group are all linked to each other, and so are the groups.
struct Dragonfly {
  int groups = 1;
  int routers_per_group = 1;
  int nodes_per_router = 1;
  int links_between_groups = 1;  // for each pair of groups
  Rate global_bandwidth;
  Time global_latency{};
};

// Vertices below the platform's node count are nodes, the rest switches. Links carry both directions apart.
struct Graph {
  struct Link {
    int from = 0;
    int to = 0;
    Rate bandwidth;
    Time latency{};
    int cables = 1;  // side by side, each with that bandwidth
  };
  std::vector<std::string> vertices;
  std::vector<Link> links;
};

// New figures for those links of a SimGrid platform whose names match.
struct LinkChange {
  std::string pattern;  // as in the shell
  std::string origin;
  std::optional<Rate> bandwidth;
  std::optional<Time> latency;
};

// Nodes, links and routes are those of a SimGrid platform: an XML file, or a library that builds one.
struct SimGridFile {
  std::string path;
  std::string profile_folder;  // beside the file's own
  bool uses_loopback = false;  // messages inside a host take its route to itself
  bool has_link_profiles = false;
  std::set<std::string> loopback_links;  // those that their names do not give away
  // These apply in turn. Only `changes` reach loopbacks, and `cables` spares backbones and limiters too.
  LinkChange cables;
  double bandwidth_scale = 1;
  double latency_scale = 1;
  std::vector<LinkChange> changes;

  bool changes_links() const {
    return cables.bandwidth || cables.latency || bandwidth_scale != 1 || latency_scale != 1 || !changes.empty();
  }
};

// What a platform asks of SimGrid's engine.
struct EngineUse {
  std::string reason;  // why no other mode will do, as in "it has Wi-Fi"; empty if any will
  // Those of SimGrid's network model. Without any, transfers share the links fairly, as they are given.
  std::map<std::string, std::string> settings;
};

// What the machine draws, in watts. A SimGrid file may give them instead.
struct Power {
  struct Range {
    double idle = 0;
    double busy = 0;  // fully loaded; in between, power grows in proportion
  };
  std::optional<Range> node;
  std::optional<Range> link;
  bool ranks_poll = true;  // a rank keeps a core busy while it waits
};

enum class Routing : std::uint8_t { minimal, adaptive };

struct Interconnect {
  std::variant<Crossbar, FatTree, Torus, Dragonfly, Graph, SimGridFile> topology;
  Rate bandwidth;             // of a link, in each direction
  Time latency{};             // of a link; a crossbar's route has two
  Rate switch_bandwidth;      // of a link between two switches of a fat tree, or two routers of a dragonfly's group
  Rate adapter_bandwidth;     // into and out of a node, over all its links
  Time message_gap{};         // an adapter handles one message in this time, in each direction
  Bytes packet_payload = 0;   // a message is cut into packets of this size, if not 0,
  Bytes packet_overhead = 0;  // and each of them takes this much more on a link

  int adapters = 1;                  // of a node, each with its own link and message_gap
  std::vector<int> adapter_sockets;  // by adapter; empty if they are spread evenly, or if gpu.links wires them
  int stripes = 1;                   // the adapters that one transfer is spread over,
  Bytes stripe_from = 0;             // if it has at least this size
  Routing routing = Routing::minimal;
};

// What else goes on in the machine. Each entry is one cause.
struct Noise {
  // The operating system takes a core away, at random times.
  struct Interruption {
    Time every{};   // on average, on each core
    Time lasts{};   // on average
    Time spread{};  // the standard deviation of that
  };
  // Bursts of other users' traffic, on each link by itself.
  struct Traffic {
    enum class Links : std::uint8_t { all, nodes, switches };

    Links links = Links::all;
    double share = 1;  // of the time for which a link has a burst
    Time lasts{};
    Time delay{};      // the mean wait behind a burst's packets
    double takes = 0;  // of the link's bandwidth
  };

  std::vector<Interruption> interruptions;
  std::vector<Traffic> traffic;

  bool any() const { return !interruptions.empty() || !traffic.empty(); }
};

// Collectives done by the network itself, over its own links.
struct CollectiveHardware {
  Time barrier_latency{};
  Time latency{};
  Time hop_latency{};      // the least for a link
  Time in_node_latency{};  // added when ranks share nodes
  Rate bandwidth;
  Time hop_overhead{};  // added to a link's latency up and down
};

// What the MPI library does apart from moving and combining data, at the speed of this platform's cores.
struct LibraryWork {
  Time call{};                                              // entering a collective
  Time step{};                                              // each of its local copies and reductions
  Time datatype{};                                          // committing and freeing a datatype,
  Time block{};                                             // and describing, packing and unpacking each of its blocks
  Time queue_entry{};                                       // passing over a receive or a message that does not match
  Bytes fresh_scratch = std::numeric_limits<Bytes>::max();  // a buffer of this size is mapped anew for each call
};

// The file system, as MPI-IO sees it.
struct Storage {
  Time latency{};  // of each call
  Rate bandwidth;  // shared by all ranks
};

enum class Distance : std::uint8_t { self, same_socket, same_node, other_node };
inline constexpr std::array<std::string_view, 4> distance_names = {"self", "same_socket", "same_node", "other_node"};

constexpr std::string_view name_of(Distance distance) { return distance_names[static_cast<std::size_t>(distance)]; }

// What a message costs at one distance, apart from the links that it crosses.
struct Path {
  std::string protocol;                // a key of Platform::protocols
  Cost latency;                        // for each packet, on top of its route's
  Cost send_overhead;                  // the sender's processor, for each message
  Cost receive_overhead;               // the receiver's processor, for each message
  Time control_overhead{};             // a processor making or handling a protocol packet
  Rate bandwidth;                      // the most that one transfer reaches
  Cost rendezvous_cost;                // for the data of a rendezvous, whose packets otherwise cost what empty ones do
  std::optional<Rate> cold_bandwidth;  // of a single copy from a buffer that is not in the reader's cache
  Time sender_change{};  // more latency when the receiver's last message in its node came from another rank
  Cost isend_overhead;   // for a model that tells non-blocking sends apart
};

// A path that takes the place of same_socket's for two cores in one part of a socket.
struct NearPath {
  std::string_view name;            // "same_l3" or "same_numa"
  int (Node::*part_of)(int) const;  // a core
  Path path;
};

// One value as the user wrote it, with where they did, such as "my.json: protocols.pamid.eager_limit".
struct Setting {
  std::string text;
  std::string origin;
};

// A model and its settings. Models are pluggable, so they check their own keys.
struct ModelChoice {
  Setting model;
  std::map<std::string, Setting> settings;
};
using Protocol = ModelChoice;

// The groups of figures that are measured together: the cores' speed, the memory's bandwidths, and messages inside a
// node and between nodes.
enum class Input : std::uint8_t { cores, memory, node, network };
inline constexpr std::array<std::string_view, 4> input_names = {"cores", "memory", "node", "network"};

constexpr std::string_view name_of(Input input) { return input_names[static_cast<std::size_t>(input)]; }

struct Platform {
  std::string name;
  std::string description;
  std::optional<int> nodes;             // absent while the machine may still size itself to the job
  std::vector<std::string> node_names;  // empty if they are just node-0, node-1 and so on
  std::vector<double> node_speeds;      // of unequal nodes, as factors of node.core_speed; otherwise empty
  Node node;
  Interconnect network;
  std::optional<CollectiveHardware> collective_hardware;
  std::array<Path, 4> paths;  // by Distance
  std::map<std::string, Protocol> protocols;
  ModelChoice compute;
  std::string selector;
  Time poll_overhead{};  // a test or probe that finds nothing
  Time post_overhead{};  // posting a receive
  Storage storage;
  std::optional<Gpus> gpus;
  std::vector<NearPath> near_paths;  // those that are given, nearest first
  std::set<Input> calibrated;        // and not changed since
  Time tcp_overhead{};               // the kernel's work on a packet at each end, where a setting moves a path to TCP
  Noise noise;
  LibraryWork work;
  std::map<std::string, double> proportions;  // where a calibration starts from
  std::vector<std::string> algorithms;        // that are forced, as COLLECTIVE=NAME
  std::optional<Power> power;
  EngineUse engine;
  // Of a SimGrid platform's hosts, by node.
  std::vector<double> node_flops;
  std::vector<int> node_cores;          // empty unless some have fewer than `node`
  std::optional<double> compute_flops;  // that a second of this computer's compute stands for
  bool counts_compute = true;
  std::vector<std::string> notes;  // on what its files hold in vain

  // With a job's own after them, which therefore win.
  std::vector<std::string> algorithms_with(const std::vector<std::string>& of_job) const {
    std::vector<std::string> all = algorithms;
    all.insert(all.end(), of_job.begin(), of_job.end());
    return all;
  }
  const SimGridFile* simgrid_file() const { return std::get_if<SimGridFile>(&network.topology); }
  bool uses_loopback() const { return simgrid_file() != nullptr && simgrid_file()->uses_loopback; }
  // A core's speed, for programs and traces that count their work in flops.
  double flops_of(int index) const {
    return node.core_speed * (node_flops.empty() ? compute_flops.value_or(1e9) : node_flops[index]);
  }
  const Path& path(Distance distance) const { return paths[static_cast<std::size_t>(distance)]; }
  std::string node_name(int index) const {
    return node_names.empty() ? "node-" + std::to_string(index) : node_names[index];
  }
};

}  // namespace mpiemu::platform
