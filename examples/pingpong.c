// Latency and bandwidth between the first rank and the last, by message size.
// Compare "-np 2", which stays inside a node, with "-np 2 --ppn 1", which crosses the network.
#include <mpi.h>
#include <stdio.h>

enum { largest = 1 << 21, round_trips = 10 };

static char buffer[largest];

static double one_way_seconds(int bytes, int peer, int serves) {
  const double start = MPI_Wtime();
  for (int trip = 0; trip < round_trips; ++trip) {
    if (serves) MPI_Send(buffer, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD);
    MPI_Recv(buffer, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (!serves) MPI_Send(buffer, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD);
  }
  return (MPI_Wtime() - start) / (2 * round_trips);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, size;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const int last = size - 1;
  if (size < 2) {
    fprintf(stderr, "pingpong needs two ranks or more\n");
    MPI_Abort(MPI_COMM_WORLD, 1);
  }

  if (rank == 0) printf("%8s %12s %10s\n", "bytes", "one-way us", "MB/s");
  for (int bytes = 8; bytes <= largest; bytes *= 8) {
    if (rank == last) one_way_seconds(bytes, 0, 0);
    if (rank == 0) {
      const double seconds = one_way_seconds(bytes, last, 1);
      printf("%8d %12.3f %10.1f\n", bytes, 1e6 * seconds, 1e-6 * bytes / seconds);
    }
  }

  MPI_Finalize();
  return 0;
}
