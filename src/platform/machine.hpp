#pragma once

#include <algorithm>
#include <functional>
#include <memory>

#include "platform/platform.hpp"

namespace mpiemu::platform {

inline constexpr int most_ranks = 1 << 23;
inline constexpr int most_nodes = 1 << 22;

struct Location {
  int node = 0;
  int socket = 0;   // within the node
  int core = 0;     // within the node
  int device = -1;  // a GPU of the node, if that and not the core is meant
};

constexpr Distance distance_between(const Location& a, const Location& b) {
  if (a.node != b.node) return Distance::other_node;
  return a.socket == b.socket ? Distance::same_socket : Distance::same_node;
}

// For two ranks at Distance::same_socket. Null if that distance's own path is theirs.
inline const NearPath* near_path_between(const Platform& platform, const Location& a, const Location& b) {
  for (const NearPath& near : platform.near_paths) {
    if ((platform.node.*near.part_of)(a.core) == (platform.node.*near.part_of)(b.core)) return &near;
  }
  return nullptr;
}

enum class MapBy : std::uint8_t { core, socket, node, numa, l3cache };
// Those that a measurement's label may name.
inline constexpr std::array<std::string_view, 4> map_by_names = {"core", "socket", "node", "numa"};

// Numbers the ranks anew once they have their cores: node by node in the order of their mapping or of their cores, or
// in turn round some parts of each node.
enum class RankBy : std::uint8_t { mapping, slot, core, parts };

// What a launcher's option, numactl or taskset asks for a rank. CPU n is a hardware thread of core n modulo the cores.
struct Binding {
  enum class Kind : std::uint8_t { cpus, domains, memory, interleaved_memory };

  Kind kind = Kind::cpus;
  std::vector<int> numbers;  // of CPUs, or else of NUMA domains
  std::optional<int> rank;   // nothing for all
};

// What srun asks for beyond numbers of tasks and nodes. The job has its nodes to itself.
struct SlurmLayout {
  enum class Order : std::uint8_t { block, cyclic, plane, arbitrary };

  Order order = Order::block;  // over the nodes
  int plane_size = 1;
  bool packs = false;
  bool binds_to_cores = false;
  bool fills_nodes = false;  // with tasks, if their number is not given; otherwise a node gets one
  std::optional<int> most_nodes;
  std::optional<int> cpus_per_task;
  std::optional<int> threads_per_core;  // that count as CPUs, if not all
  std::optional<int> tasks_per_core;
  std::optional<int> gpus;
  std::optional<int> gpus_per_task;
  std::optional<int> tasks_per_gpu;
  std::string excluded_hosts;
  int first_node = 0;             // of the allocation's
  std::vector<Binding> bindings;  // for a node's tasks in turn
};

// Which of the machine's nodes a job gets.
enum class NodeChoice : std::uint8_t { compact, random };

inline constexpr Count default_seed = 1;

class Document;
struct LastDocument {
  std::string platform;
  std::vector<std::string> overrides;
  std::shared_ptr<const Document> document;
};

// What the user asked for on the command line.
struct MachineRequest {
  std::string platform = "cluster";    // a shipped name, a JSON file or a SimGrid XML file
  std::vector<std::string> overrides;  // KEY=VALUE
  int ranks = 1;                       // 0 for one on each slot of the host file, or each host of a SimGrid file
  std::optional<int> nodes;
  std::optional<int> ranks_per_node;
  MapBy map_by = MapBy::core;
  std::string hostfile;
  bool oversubscribe = false;        // allow more ranks than cores; those that share one compute more slowly
  bool wrap_around = false;          // as in SMPI: ranks go round the nodes, and round a SimGrid file's by name
  std::optional<double> host_flops;  // in place of the platform's compute_flops
  std::optional<int> cpus_per_rank;  // cores that each rank has to itself
  bool reads_hosts_as_open_mpi = false;

  // Both as the text of a host file. The first wins over `hostfile`; the second has the nodes of a batch job.
  std::string hosts;
  std::string allocation;
  std::string rankfile;
  std::optional<int> ranks_per_part;  // of those that `map_by` names
  bool is_pattern = false;            // Open MPI's ppr, which each program follows from the first node on
  RankBy rank_by = RankBy::mapping;
  MapBy ranked_parts = MapBy::core;  // core for those of `map_by`
  bool ranks_across_nodes = false;   // the turns go round the parts of all nodes
  std::optional<SlurmLayout> slurm;
  std::vector<Binding> bindings;
  // A job with several programs has either a request for each, or the program of each rank. Of those requests only the
  // ranks and hosts count, unless they are Slurm's.
  std::vector<MachineRequest> programs;
  std::vector<int> program_of_ranks;
  NodeChoice node_choice = NodeChoice::compact;
  std::optional<Count> seed;  // of the noise and of that choice

  // If set, it keeps the platform as last read, for many short jobs on files that do not change meanwhile.
  std::shared_ptr<LastDocument> last_document;
};

// A platform sized to a job, with the job's ranks placed on it.
struct Machine {
  Platform platform;            // `nodes` and the topology's shape are settled
  std::vector<Location> ranks;  // by rank in MPI_COMM_WORLD
  // If the job asks for them, a rank's threads run on this many consecutive cores, from that of its Location.
  std::optional<int> cpus_per_rank;
  std::vector<int> ranks_on_node;        // up to the last node that has any
  std::vector<std::string> notes;        // where it is not quite what was asked for
  std::set<std::string> variables_used;  // in choosing its paths' transports
  std::vector<int> local_ranks;          // by rank: how many lower ones its node has
  std::vector<int> nodes_in_job;         // by node: how many lower ones have ranks
  std::vector<int> programs;             // by rank, if the job has several
  std::vector<int> own_cores;            // by rank, in place of `cpus_per_rank` if they differ; 0 where it has none
  Count seed = default_seed;
  bool is_scattered = false;           // its nodes were drawn at random
  std::set<std::string> keys_set;      // by the command line
  std::set<std::string> keys_of_file;  // that the user's own files change

  bool is_random() const { return is_scattered || platform.noise.any(); }
  std::optional<int> cores_of_its_own(int rank) const {
    if (own_cores.empty()) return cpus_per_rank;
    return own_cores[rank] > 0 ? std::optional(own_cores[rank]) : std::nullopt;
  }
  int program_of(int rank) const { return programs.empty() ? 0 : programs[rank]; }
  // The cores that a rank's threads can use: its own, or else an equal share of its node's.
  int cores_per_rank(int rank) const {
    return cores_of_its_own(rank).value_or(std::max(platform.node.cores() / ranks_on_node[ranks[rank].node], 1));
  }
  // Threads without cores of their own are not bound, and so spread over the node.
  int core_of_thread(int rank, int thread) const {
    const int stride = cores_of_its_own(rank) ? 1 : platform.node.cores() / cores_per_rank(rank);
    return (ranks[rank].core + thread * stride) % platform.node.cores();
  }
};

struct SimGridHost {
  std::string name;
  int cores = 1;
  double flops = 0;
};

// Lists the hosts of a SimGrid platform, in node order. It is passed in because only `network` knows SimGrid.
using SimGridReader = std::function<std::vector<SimGridHost>(const SimGridFile& file)>;

// By rank: among how many its core's time is divided.
std::vector<double> core_sharers(const Machine& machine);

// Throws Error, naming the file, the key and what was expected.
Machine make_machine(const MachineRequest& request, const SimGridReader& read_simgrid_hosts);

}  // namespace mpiemu::platform
