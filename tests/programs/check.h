/* For test programs, which must also pass under a real MPI library. */
#pragma once

#include <mpi.h>
#include <stdio.h>

#define CHECK(condition)                                                      \
  do {                                                                        \
    if (!(condition)) {                                                       \
      fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
      MPI_Abort(MPI_COMM_WORLD, 1);                                           \
    }                                                                         \
  } while (0)

#define WORLD MPI_COMM_WORLD

/* Rank 0 says so once every rank has come this far. */
static inline int finish(void) {
  int me = 0;
  MPI_Comm_rank(WORLD, &me);
  int all = 0;
  MPI_Reduce(&me, &all, 1, MPI_INT, MPI_MAX, 0, WORLD);
  if (me == 0) puts("ok");
  return MPI_Finalize();
}
