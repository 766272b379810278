// Sorts keys that are spread over the ranks: all agree on splitters from a sample, and then send each key to the rank
// whose range holds it. Try it with "--algorithm alltoallv=pairwise" and "--algorithm alltoallv=basic_linear".
#include <mpi.h>

#include <algorithm>
#include <iostream>
#include <numeric>
#include <random>
#include <vector>

namespace {

using Keys = std::vector<unsigned>;

constexpr int keys_per_rank = 10'000;
constexpr int samples_per_rank = 16;

// Rank r will own the keys from splitter r - 1 up to splitter r.
Keys choose_splitters(const Keys& unsorted, int size) {
  Keys sample(static_cast<std::size_t>(samples_per_rank) * size);
  MPI_Allgather(unsorted.data(), samples_per_rank, MPI_UNSIGNED, sample.data(), samples_per_rank, MPI_UNSIGNED,
                MPI_COMM_WORLD);
  std::sort(sample.begin(), sample.end());
  Keys splitters;
  for (std::size_t i = samples_per_rank; i < sample.size(); i += samples_per_rank) splitters.push_back(sample[i]);
  return splitters;
}

std::vector<int> offsets_of(const std::vector<int>& counts) {
  std::vector<int> offsets(counts.size());
  std::exclusive_scan(counts.begin(), counts.end(), offsets.begin(), 0);
  return offsets;
}

Keys sample_sort(Keys keys, int size) {
  const Keys splitters = choose_splitters(keys, size);
  std::sort(keys.begin(), keys.end());
  std::vector<int> to_send(size);
  for (const unsigned key : keys)
    ++to_send[std::upper_bound(splitters.begin(), splitters.end(), key) - splitters.begin()];

  std::vector<int> to_receive(size);
  MPI_Alltoall(to_send.data(), 1, MPI_INT, to_receive.data(), 1, MPI_INT, MPI_COMM_WORLD);
  Keys mine(std::reduce(to_receive.begin(), to_receive.end()));
  MPI_Alltoallv(keys.data(), to_send.data(), offsets_of(to_send).data(), MPI_UNSIGNED, mine.data(), to_receive.data(),
                offsets_of(to_receive).data(), MPI_UNSIGNED, MPI_COMM_WORLD);
  std::sort(mine.begin(), mine.end());
  return mine;
}

// Whether no lower rank holds a key above any of ours.
bool follows_lower_ranks(const Keys& sorted, int rank) {
  const unsigned largest = sorted.empty() ? 0 : sorted.back();
  unsigned largest_before = 0;
  MPI_Exscan(&largest, &largest_before, 1, MPI_UNSIGNED, MPI_MAX, MPI_COMM_WORLD);
  return rank == 0 || sorted.empty() || largest_before <= sorted.front();
}

long sum_on_root(long value) {
  long sum = 0;
  MPI_Reduce(&value, &sum, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
  return sum;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);

  Keys keys(keys_per_rank);
  std::generate(keys.begin(), keys.end(), std::mt19937(rank));
  const Keys sorted = sample_sort(keys, size);

  const long count = sum_on_root(static_cast<long>(sorted.size()));
  const long out_of_order = sum_on_root(follows_lower_ranks(sorted, rank) ? 0 : 1);
  if (rank == 0) std::cout << "Sorted " << count << " keys; " << out_of_order << " ranks are out of order.\n";
  MPI_Finalize();
  return 0;
}
