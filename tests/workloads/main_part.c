/* Preloaded into a program under a real MPI library, it prints the time from MPI_Init to the last rank's MPI_Finalize.
 */
#include <mpi.h>
#include <stdio.h>

static double start;

int MPI_Init(int* argc, char*** argv) {
  const int result = PMPI_Init(argc, argv);
  PMPI_Barrier(MPI_COMM_WORLD);
  start = PMPI_Wtime();
  return result;
}

int MPI_Finalize(void) {
  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  PMPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) fprintf(stderr, "main part: %g\n", PMPI_Wtime() - start);
  return PMPI_Finalize();
}
