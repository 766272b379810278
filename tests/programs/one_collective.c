/* Makes one collective call, and no other that communicates.
 * usage: one_collective NAME COUNT ROOT [ELEMENT_SIZE] */
#include <stdlib.h>
#include <string.h>

#include "check.h"

int main(int argc, char** argv) {
  int me = 0, p = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &me);
  MPI_Comm_size(WORLD, &p);
  const char* name = argv[1];
  const int n = atoi(argv[2]), root = atoi(argv[3]), bytes = argc > 4 ? atoi(argv[4]) : 4;
  MPI_Datatype type = bytes == 1   ? MPI_SIGNED_CHAR
                      : bytes == 2 ? MPI_SHORT
                      : bytes == 4 ? MPI_INT
                      : bytes == 8 ? MPI_DOUBLE
                                   : MPI_C_DOUBLE_COMPLEX;
  char *in = calloc((size_t)n * p, bytes), *out = calloc((size_t)n * p, bytes);
  int counts[p], offsets[p];
  for (int r = 0; r < p; r++) counts[r] = n, offsets[r] = r * n;
  MPI_Request request = MPI_REQUEST_NULL;

#define CALL(text, blocking, started, ...)            \
  if (strcmp(name, text) == 0) blocking(__VA_ARGS__); \
  if (strcmp(name, "i" text) == 0) started(__VA_ARGS__, &request)

  CALL("allgather", MPI_Allgather, MPI_Iallgather, in, n, type, out, n, type, WORLD);
  CALL("allgatherv", MPI_Allgatherv, MPI_Iallgatherv, in, n, type, out, counts, offsets, type, WORLD);
  CALL("allreduce", MPI_Allreduce, MPI_Iallreduce, in, out, n, type, MPI_SUM, WORLD);
  CALL("alltoall", MPI_Alltoall, MPI_Ialltoall, in, n, type, out, n, type, WORLD);
  CALL("alltoallv", MPI_Alltoallv, MPI_Ialltoallv, in, counts, offsets, type, out, counts, offsets, type, WORLD);
  CALL("barrier", MPI_Barrier, MPI_Ibarrier, WORLD);
  CALL("bcast", MPI_Bcast, MPI_Ibcast, out, n, type, root, WORLD);
  CALL("exscan", MPI_Exscan, MPI_Iexscan, in, out, n, type, MPI_SUM, WORLD);
  CALL("gather", MPI_Gather, MPI_Igather, in, n, type, out, n, type, root, WORLD);
  CALL("gatherv", MPI_Gatherv, MPI_Igatherv, in, n, type, out, counts, offsets, type, root, WORLD);
  CALL("reduce", MPI_Reduce, MPI_Ireduce, in, out, n, type, MPI_SUM, root, WORLD);
  CALL("reduce_scatter", MPI_Reduce_scatter, MPI_Ireduce_scatter, in, out, counts, type, MPI_SUM, WORLD);
  CALL("reduce_scatter_block", MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, in, out, n, type, MPI_SUM, WORLD);
  CALL("scan", MPI_Scan, MPI_Iscan, in, out, n, type, MPI_SUM, WORLD);
  CALL("scatter", MPI_Scatter, MPI_Iscatter, in, n, type, out, n, type, root, WORLD);
  CALL("scatterv", MPI_Scatterv, MPI_Iscatterv, in, counts, offsets, type, out, n, type, root, WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  free(in);
  free(out);
  return MPI_Finalize();
}
