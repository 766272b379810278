/* Times a ping-pong between ranks 0 and 1, an incast to rank 0 and an alltoall, at each size.
 *
 * usage: timed_patterns BYTES...
 * Rank 0 prints its host, and then a line "PATTERN BYTES SECONDS" for each, with the slowest rank's time. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int rank, size;

static void pingpong(char* data, int bytes) {
  if (rank == 0) MPI_Send(data, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
  if (rank <= 1) MPI_Recv(data, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (rank == 1) MPI_Send(data, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
}

static void incast(char* data, int bytes) {
  MPI_Request* requests = malloc(size * sizeof(MPI_Request));
  for (int from = 1; rank == 0 && from < size; ++from)
    MPI_Irecv(data + (size_t)from * bytes, bytes, MPI_BYTE, from, 0, MPI_COMM_WORLD, &requests[from - 1]);
  if (rank == 0) MPI_Waitall(size - 1, requests, MPI_STATUSES_IGNORE);
  if (rank > 0) MPI_Send(data, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
  free(requests);
}

static void alltoall(char* data, int bytes) {
  MPI_Alltoall(data, bytes, MPI_BYTE, data + (size_t)size * bytes, bytes, MPI_BYTE, MPI_COMM_WORLD);
}

static void measure(const char* name, void (*pattern)(char*, int), int bytes) {
  char* data = calloc(2 * (size_t)size, bytes + 1);
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  pattern(data, bytes);
  double seconds = MPI_Wtime() - start, slowest = 0;
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Reduce(&seconds, &slowest, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("%s %d %.12g\n", name, bytes, slowest);
  free(data);
}

int main(int argc, char** argv) {
  char host[MPI_MAX_PROCESSOR_NAME];
  int length = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Get_processor_name(host, &length);
  if (rank == 0) printf("host %s\n", host);
  for (int at = 1; at < argc; ++at) {
    const int bytes = (int)strtol(argv[at], NULL, 10);
    measure("pingpong", pingpong, bytes);
    measure("incast", incast, bytes);
    measure("alltoall", alltoall, bytes);
  }
  return MPI_Finalize();
}
