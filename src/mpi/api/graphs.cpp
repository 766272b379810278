// Ranks are never reordered.
#include <algorithm>
#include <numeric>

#include "mpi/api.h"
#include "mpi/topology.hpp"

namespace mpiemu::mpi::api {
namespace {

std::vector<int> ranks_of(const Comm& comm, std::span<const int> ranks) {
  for (const int rank : ranks) {
    if (rank < 0 || rank >= comm.size())
      throw MpiError(MPI_ERR_RANK, "an edge ends at rank {}, but there are {} ranks", rank, comm.size());
  }
  return {ranks.begin(), ranks.end()};
}

std::vector<int> weights_of(const int* weights, int count) {
  if (weights == MPI_UNWEIGHTED || count == 0) return std::vector<int>(count);
  for (const int weight : array(weights, count)) not_negative(weight, "a weight", MPI_ERR_ARG);
  return {weights, weights + count};
}

void copy_what_fits(std::span<const int> values, int* target, int capacity) {
  const Count count = std::min<Count>(capacity, std::ssize(values));
  std::copy_n(values.begin(), count, array(target, count).begin());
}

MPI_Comm with_neighbourhood(Rank& self, const Comm& parent, Neighbourhood own) {
  const MPI_Comm made = self.add_comm(self.port.make(port::Duplicate{parent.id}), parent);
  self.comm(made)->topology = std::make_shared<Topology>(std::move(own));
  return made;
}

// Sends each rank its list, and returns what all have sent to this one.
std::vector<int> deal_out(Rank& self, MPI_Comm comm, const std::vector<std::vector<int>>& lists) {
  std::vector<int> given;
  std::vector<int> counts;
  for (const std::vector<int>& list : lists) {
    given.insert(given.end(), list.begin(), list.end());
    counts.push_back(static_cast<int>(list.size()));
  }
  std::vector<int> taken_counts(counts.size());
  perform(self, Alltoall(self, counts.data(), 1, MPI_INT, taken_counts.data(), 1, MPI_INT, comm));
  const auto starts_of = [](std::vector<int> lengths) {
    std::exclusive_scan(lengths.begin(), lengths.end(), lengths.begin(), 0);
    return lengths;
  };
  std::vector<int> taken(std::reduce(taken_counts.begin(), taken_counts.end()));
  perform(self, Alltoallv(self, given.data(), counts.data(), starts_of(counts).data(), MPI_INT, taken.data(),
                          taken_counts.data(), starts_of(taken_counts).data(), MPI_INT, comm));
  return taken;
}

}  // namespace

void Graph_map(Rank& self, MPI_Comm comm, int nodes, const int[], const int[], int* rank) {
  const Comm& parent = self.intra_comm(comm);
  if (not_negative(nodes, "the number of nodes", MPI_ERR_ARG) > parent.size())
    throw MpiError(MPI_ERR_ARG, "the graph is larger than the communicator's {} ranks", parent.size());
  out(rank) = parent.rank < nodes ? parent.rank : MPI_UNDEFINED;
}

void Graph_create(Rank& self, MPI_Comm comm, int nodes, const int ends[], const int edges[], int, MPI_Comm* made) {
  int rank = 0;
  Graph_map(self, comm, nodes, ends, edges, &rank);
  if (!std::ranges::is_sorted(array(ends, nodes)) || (nodes > 0 && ends[0] < 0))
    throw MpiError(MPI_ERR_ARG, "the index is negative or falls");
  Graph graph{{ends, ends + nodes}, ranks_of(*self.comm(comm), array(edges, nodes == 0 ? 0 : ends[nodes - 1]))};
  Comm_split(self, comm, rank == MPI_UNDEFINED ? rank : 0, 0, made);
  if (*made != MPI_COMM_NULL) self.comm(*made)->topology = std::make_shared<Topology>(std::move(graph));
}

void Graphdims_get(Rank& self, MPI_Comm comm, int* nodes, int* edges) {
  const auto& graph = topology_of<Graph>(*self.comm(comm));
  out(nodes) = static_cast<int>(graph.ends.size());
  out(edges) = static_cast<int>(graph.edges.size());
}

void Graph_get(Rank& self, MPI_Comm comm, int most_nodes, int most_edges, int ends[], int edges[]) {
  const auto& graph = topology_of<Graph>(*self.comm(comm));
  copy_what_fits(graph.ends, ends, most_nodes);
  copy_what_fits(graph.edges, edges, most_edges);
}

void Graph_neighbors_count(Rank& self, MPI_Comm comm, int rank, int* count) {
  out(count) = static_cast<int>(neighbours_in(topology_of<Graph>(*self.comm(comm)), rank).size());
}

void Graph_neighbors(Rank& self, MPI_Comm comm, int rank, int capacity, int neighbours[]) {
  copy_what_fits(neighbours_in(topology_of<Graph>(*self.comm(comm)), rank), neighbours, capacity);
}

void Dist_graph_create_adjacent(Rank& self, MPI_Comm comm, int in, const int sources[], const int source_weights[],
                                int outgoing, const int destinations[], const int destination_weights[], MPI_Info, int,
                                MPI_Comm* made) {
  const Comm& parent = self.intra_comm(comm);
  out(made) = with_neighbourhood(
      self, parent,
      {ranks_of(parent, array(sources, in)), ranks_of(parent, array(destinations, outgoing)),
       weights_of(source_weights, in), weights_of(destination_weights, outgoing), source_weights != MPI_UNWEIGHTED});
}

void Dist_graph_create(Rank& self, MPI_Comm comm, int count, const int sources[], const int degrees[],
                       const int destinations[], const int weights[], MPI_Info, int, MPI_Comm* made) {
  const Comm& parent = self.intra_comm(comm);
  const std::vector<int> starts = ranks_of(parent, array(sources, count));
  int edges = 0;
  for (const int degree : array(degrees, count)) edges += not_negative(degree, "a degree", MPI_ERR_ARG);
  const std::vector<int> ends = ranks_of(parent, array(destinations, edges));
  const std::vector<int> loads = weights_of(weights, edges);
  // Both ends of an edge hear whether it leaves them, its other end and its weight.
  std::vector<std::vector<int>> news(parent.size());
  for (int source = 0, edge = 0; source < count; ++source) {
    for (const int last = edge + degrees[source]; edge < last; ++edge) {
      news[starts[source]].insert(news[starts[source]].end(), {1, ends[edge], loads[edge]});
      news[ends[edge]].insert(news[ends[edge]].end(), {0, starts[source], loads[edge]});
    }
  }
  const std::vector<int> heard = deal_out(self, comm, news);
  Neighbourhood own{.is_weighted = weights != MPI_UNWEIGHTED};
  for (std::size_t at = 0; at < heard.size(); at += 3) {
    (heard[at] != 0 ? own.destinations : own.sources).push_back(heard[at + 1]);
    (heard[at] != 0 ? own.destination_weights : own.source_weights).push_back(heard[at + 2]);
  }
  out(made) = with_neighbourhood(self, parent, std::move(own));
}

void Dist_graph_neighbors_count(Rank& self, MPI_Comm comm, int* in, int* outgoing, int* weighted) {
  const auto& own = topology_of<Neighbourhood>(*self.comm(comm));
  out(in) = static_cast<int>(own.sources.size());
  out(outgoing) = static_cast<int>(own.destinations.size());
  out(weighted) = own.is_weighted ? 1 : 0;
}

void Dist_graph_neighbors(Rank& self, MPI_Comm comm, int most_in, int sources[], int source_weights[], int most_out,
                          int destinations[], int destination_weights[]) {
  const auto& own = topology_of<Neighbourhood>(*self.comm(comm));
  copy_what_fits(own.sources, sources, most_in);
  copy_what_fits(own.destinations, destinations, most_out);
  if (!own.is_weighted) return;
  if (source_weights != MPI_UNWEIGHTED) copy_what_fits(own.source_weights, source_weights, most_in);
  if (destination_weights != MPI_UNWEIGHTED) copy_what_fits(own.destination_weights, destination_weights, most_out);
}

void Topo_test(Rank& self, MPI_Comm comm, int* kind) {
  constexpr int kinds[] = {MPI_CART, MPI_GRAPH, MPI_DIST_GRAPH};
  const auto& topology = self.comm(comm)->topology;
  out(kind) = topology ? kinds[topology->index()] : MPI_UNDEFINED;
}

}  // namespace mpiemu::mpi::api
