#include <algorithm>
#include <cmath>

#include "mpi/api.h"
#include "mpi/topology.hpp"

namespace mpiemu::mpi::api {
namespace {

const Grid& grid_of(Rank& self, MPI_Comm comm) { return topology_of<Grid>(*self.comm(comm)); }

int ranks_in_grid(std::span<const int> dimensions, int available) {
  Count ranks = 1;
  for (const int length : dimensions) {
    if (length <= 0) throw MpiError(MPI_ERR_DIMS, "a dimension has length {}", length);
    if ((ranks *= length) > available)
      throw MpiError(MPI_ERR_ARG, "the grid is larger than the communicator's {} ranks", available);
  }
  return static_cast<int>(ranks);
}

void copy_out(const std::vector<int>& values, int* target, int capacity) {
  if (capacity < std::ssize(values))
    throw MpiError(MPI_ERR_ARG, "the grid has {} dimensions, not {}", values.size(), capacity);
  std::ranges::copy(values, array(target, static_cast<int>(values.size())).begin());
}

// Of the ways to write a number as descending factors, finds the one whose largest and smallest differ least.
class Factoring {
 public:
  Factoring(int number, std::size_t count) : count_(count) {
    for (int divisor = 1; divisor <= number / divisor; ++divisor) {
      if (number % divisor == 0) divisors_.insert(divisors_.end(), {divisor, number / divisor});
    }
    std::ranges::sort(divisors_);
    divisors_.erase(std::unique(divisors_.begin(), divisors_.end()), divisors_.end());
    extend(number);
  }

  std::vector<int> best;

 private:
  // MPICH breaks a tie in favour of the larger smallest factor, then of the larger next one, and so on.
  bool beats_the_best() const {
    const int wider_by = (tried_.front() - tried_.back()) - (best.front() - best.back());
    if (wider_by != 0) return wider_by < 0;
    return std::lexicographical_compare(best.rbegin(), best.rend(), tried_.rbegin(), tried_.rend());
  }

  void extend(int rest) {
    if (tried_.size() == count_) {
      if (rest == 1 && (best.empty() || beats_the_best())) best = tried_;
      return;
    }
    for (const int factor : divisors_) {
      if (factor > (tried_.empty() ? rest : tried_.back())) return;
      if (rest % factor != 0 || std::pow(factor, count_ - tried_.size()) < rest) continue;
      tried_.push_back(factor);
      extend(rest / factor);
      tried_.pop_back();
    }
  }

  std::size_t count_;
  std::vector<int> divisors_;
  std::vector<int> tried_;
};

}  // namespace

void Dims_create(Rank&, int ranks, int axes, int dimensions[]) {
  const std::span<int> lengths = array(dimensions, not_negative(axes, "the number of dimensions", MPI_ERR_DIMS));
  int rest = ranks;
  for (const int length : lengths) {
    if (length < 0 || (length > 0 && rest % length != 0))
      throw MpiError(MPI_ERR_DIMS, "the given dimensions do not divide {}", ranks);
    rest /= std::max(length, 1);
  }
  const std::size_t open = std::ranges::count(lengths, 0);
  if (rest < 1 || (open == 0 && rest != 1))
    throw MpiError(MPI_ERR_DIMS, "the given dimensions cannot hold {} ranks", ranks);
  if (open == 0) return;
  const std::vector<int> factors = Factoring(rest, open).best;
  auto next = factors.begin();
  for (int& length : lengths) length = length == 0 ? *next++ : length;
}

void Cart_create(Rank& self, MPI_Comm comm, int axes, const int dimensions[], const int periods[], int,
                 MPI_Comm* made) {
  const Comm& parent = self.intra_comm(comm);
  const int ranks =
      ranks_in_grid(array(dimensions, not_negative(axes, "the number of dimensions", MPI_ERR_DIMS)), parent.size());
  Grid grid{{dimensions, dimensions + axes}};
  for (const int period : array(periods, axes)) grid.periods.push_back(period != 0 ? 1 : 0);
  out(made) =
      self.add_comm(ranks == parent.size() ? self.port.make(port::Duplicate{parent.id})
                                           : self.port.make(port::Split{parent.id, parent.rank < ranks ? 0 : -1, 0}),
                    parent);
  if (*made != MPI_COMM_NULL) self.comm(*made)->topology = std::make_shared<Topology>(std::move(grid));
}

void Cart_map(Rank& self, MPI_Comm comm, int axes, const int dimensions[], const int[], int* rank) {
  const Comm& parent = self.intra_comm(comm);
  out(rank) = parent.rank < ranks_in_grid(array(dimensions, axes), parent.size()) ? parent.rank : MPI_UNDEFINED;
}

void Cartdim_get(Rank& self, MPI_Comm comm, int* axes) {
  out(axes) = static_cast<int>(grid_of(self, comm).dimensions.size());
}

void Cart_get(Rank& self, MPI_Comm comm, int capacity, int dimensions[], int periods[], int coordinates[]) {
  copy_out(grid_of(self, comm).dimensions, dimensions, capacity);
  copy_out(grid_of(self, comm).periods, periods, capacity);
  Cart_coords(self, comm, self.comm(comm)->rank, capacity, coordinates);
}

void Cart_coords(Rank& self, MPI_Comm comm, int rank, int capacity, int coordinates[]) {
  const Grid& grid = grid_of(self, comm);
  if (rank < 0 || rank >= self.comm(comm)->size()) throw MpiError(MPI_ERR_RANK, "the grid has no rank {}", rank);
  copy_out(coordinates_of(grid, rank), coordinates, capacity);
}

void Cart_rank(Rank& self, MPI_Comm comm, const int coordinates[], int* rank) {
  const Grid& grid = grid_of(self, comm);
  out(rank) = rank_at(grid, array(coordinates, static_cast<int>(grid.dimensions.size())));
  if (*rank == MPI_PROC_NULL) throw MpiError(MPI_ERR_ARG, "a coordinate lies beyond an edge that does not wrap");
}

void Cart_shift(Rank& self, MPI_Comm comm, int axis, int distance, int* source, int* destination) {
  const Grid& grid = grid_of(self, comm);
  if (axis < 0 || axis >= std::ssize(grid.dimensions))
    throw MpiError(MPI_ERR_DIMS, "the grid has no dimension {}", axis);
  out(source) = shifted(grid, self.comm(comm)->rank, axis, -distance);
  out(destination) = shifted(grid, self.comm(comm)->rank, axis, distance);
}

void Cart_sub(Rank& self, MPI_Comm comm, const int kept[], MPI_Comm* made) {
  const Grid& grid = grid_of(self, comm);
  std::vector<int> corner = coordinates_of(grid, self.comm(comm)->rank);
  const std::span<const int> keeps = array(kept, static_cast<int>(corner.size()));
  Grid part;
  for (std::size_t axis = 0; axis < corner.size(); ++axis) {
    if (keeps[axis] == 0) continue;
    corner[axis] = 0;
    part.dimensions.push_back(grid.dimensions[axis]);
    part.periods.push_back(grid.periods[axis]);
  }
  Comm_split(self, comm, rank_at(grid, corner), 0, made);
  self.comm(*made)->topology = std::make_shared<Topology>(std::move(part));
}

}  // namespace mpiemu::mpi::api
